/* The containers that libarchive reads. */
#ifndef BOUGH_FORMATS_ARCHIVES_H
#define BOUGH_FORMATS_ARCHIVES_H

#include "formats/input.h"

/* What `lz4 -l` writes. It has no checksum. */
bool is_legacy_lz4(const struct input *input);
bool push_legacy_lz4(struct input *input, struct bough_error *error);

#endif
