/* The commands that need LLVM are carried out by a program of their own. */
#ifndef BOUGH_CLI_COMPILING_H
#define BOUGH_CLI_COMPILING_H

#include "cli/command.h"

/* Becomes bough-compiler. Returns an exit status only if it cannot. */
int run_compiler(const char *command, const struct arguments *arguments);

#endif
