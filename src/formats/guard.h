/* Keeps a command from losing a file. It names all that it will read and write before any work,
 * in any order, and the first clash is refused. A process runs one command. */
#ifndef BOUGH_FORMATS_GUARD_H
#define BOUGH_FORMATS_GUARD_H

#include "base/error.h"

/* No output may replace this file, which need not exist. "-" is standard input. `role` completes
 * "FILE: is ...", and must last. */
bool guard_input(const char *path, const char *role, struct bough_error *error);

enum output_kind { OUTPUT_TRACE, OUTPUT_OTHER };

/* Refuses a path that cannot be written, or that names an input or another output. Only a trace
 * may replace a trace. */
bool guard_output(const char *path, enum output_kind kind, struct bough_error *error);

#endif
