/* Where a source file is now, and whose it is. */
#ifndef BOUGH_SYMBOLS_SOURCE_FILES_H
#define BOUGH_SYMBOLS_SOURCE_FILES_H

#include <stdbool.h>

/* Takes "OLD=NEW", which must last: files that were compiled under OLD are now under NEW. Returns
 * false if it has another shape. */
bool source_map_add(const char *mapping);
/* Opens the first file that a mapping gives for the path, or returns -1. `stays_inside` is whether
 * the path kept clear of "..", and so cannot have left the new folder. */
int open_mapped_source(const char *path, bool *stays_inside);

/* Whether a file is of the system's headers, a language's standard library or a fetched package. */
bool is_library_source(const char *path);
/* Whether a module's file name is that of a shared library. */
bool is_library_module(const char *name);

#endif
