/* The values of an option that may be repeated, such as --function. They add up. */
#ifndef BOUGH_SYMBOLS_GLOBS_H
#define BOUGH_SYMBOLS_GLOBS_H

#include <stdbool.h>
#include <stddef.h>

/* A zeroed one is empty. It borrows its words. */
struct globs {
    const char **items;
    size_t count, capacity;
};

void globs_add(struct globs *globs, const char *glob);
/* These are false for an empty list. */
bool globs_match_name(const struct globs *globs, const char *name);
bool globs_match_symbol(const struct globs *globs, const char *symbol);

/* Whether a glob matches a name, or is that name. */
bool name_matches(const char *glob, const char *name);
/* Whether it so names a symbol: all of it, or without its parameters, template arguments, ABI tags
 * or a compiler's suffix such as ".cold". */
bool symbol_matches(const char *glob, const char *symbol);

#endif
