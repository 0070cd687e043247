/* Files and folders under $TMPDIR. */
#ifndef BOUGH_BASE_SCRATCH_H
#define BOUGH_BASE_SCRATCH_H

#include "base/error.h"

/* Opens a file for reading and writing, or returns -1. If `path` is NULL the file is nameless;
 * otherwise remove and free `*path`. */
int open_scratch_file(char **path, struct bough_error *error);

/* Returns its path, or NULL. */
char *make_scratch_folder(struct bough_error *error);
/* With all that it holds. Frees the path, which may be NULL. */
void remove_scratch_folder(char *path);

#endif
