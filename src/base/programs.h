/* Finding bough's own helpers, and running other programs. No shell is involved. */
#ifndef BOUGH_BASE_PROGRAMS_H
#define BOUGH_BASE_PROGRAMS_H

#include "base/error.h"

#include <signal.h>
#include <spawn.h>

/* The path of a file in the running program's folder, to free; or NULL. */
char *path_beside_self(const char *name, struct bough_error *error);

/* Searches PATH as execvp does. Returns NULL and sets errno if there is no such program. */
char *find_program(const char *name);

/* The pid that run_program is waiting for, or 0. */
extern volatile sig_atomic_t running_program;

/* Runs a program on the PATH to its end, and returns its wait status; or -1, with errno set. */
int run_program(char *const *words, const posix_spawn_file_actions_t *actions,
                char *const *environment);

#endif
