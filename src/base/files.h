#ifndef BOUGH_BASE_FILES_H
#define BOUGH_BASE_FILES_H

#include "base/error.h"
#include "base/memory.h"

typedef ARRAY(char) file_image;

/* Appends a file of up to 1 GiB, or standard input for "-". A zero follows the bytes. Free the
 * items whether or not this succeeds. */
bool read_whole_file(const char *path, file_image *image, struct bough_error *error);

#endif
