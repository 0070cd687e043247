/* Function names as the linker and as people spell them. */
#ifndef BOUGH_SYMBOLS_NAMES_H
#define BOUGH_SYMBOLS_NAMES_H

#include "base/interner.h"

/* Demangles a symbol and drops its version. The result belongs to `strings`. */
const char *demangle(struct interner *strings, const char *symbol);

/* A copy, to free, without the parameters or a compiler's suffix such as ".cold". */
char *name_without_parameters(const char *symbol);
/* The same, without template arguments and return type either. */
char *short_name(const char *symbol);

#endif
