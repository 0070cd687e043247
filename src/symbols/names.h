/* Function names as the linker and as people spell them. */
#ifndef BOUGH_SYMBOLS_NAMES_H
#define BOUGH_SYMBOLS_NAMES_H

#include "base/interner.h"

/* Demangles a C++, Rust or Go symbol and drops its version. The result belongs to `strings`. */
const char *demangle(struct interner *strings, const char *symbol);

/* A copy, to free, without C++'s ABI tags. */
char *name_without_tags(const char *symbol);
/* The same, without the parameters or a compiler's suffix such as ".cold". */
char *name_without_parameters(const char *symbol);
/* The same, without template arguments and return type either. */
char *short_name(const char *symbol);

/* How much of a symbol, mangled or not, names the function that it is the cold part of. All of it
 * if it is no such part. */
size_t length_before_cold(const char *symbol);

#endif
