/* The small files that clang writes beside its results. */
#ifndef BOUGH_COMPILER_SIDE_FILES_H
#define BOUGH_COMPILER_SIDE_FILES_H

#include "base/error.h"

bool file_is_empty(const char *path);
/* Copies a file, if it is there, to standard error. */
void replay_log(const char *path);
/* Copies a file with each `old` made `new`, unless those are NULL. Either path may be "-". */
bool copy_replacing(const char *from, const char *to, const char *old, const char *new,
                    struct bough_error *error);

#endif
