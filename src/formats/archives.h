/* The containers that libarchive reads. */
#ifndef BOUGH_FORMATS_ARCHIVES_H
#define BOUGH_FORMATS_ARCHIVES_H

#include "formats/input.h"

/* One stream: what `lz4 -l` writes, or DynamoRIO's zip of a trace in chunks. */
bool is_packed_stream(const struct input *input);
bool push_packed_stream(struct input *input, struct bough_error *error);

/* A zip or tar file. The input that is pushed is empty until the first next_member. */
bool is_archive(const struct input *input);
bool push_archive(struct input *input, struct bough_error *error);
/* Moves the input to the start of the next regular file. Its name lasts until the next call, and
 * is NULL after the last. */
bool next_member(struct input *input, const char **name, struct bough_error *error);

#endif
