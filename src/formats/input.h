/* The unpacked bytes of a file or pipe, seen through a window that decoders read in place. */
#ifndef BOUGH_FORMATS_INPUT_H
#define BOUGH_FORMATS_INPUT_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { INPUT_MAX_WANTED = 64 << 10 };

struct input {
    const uint8_t *next, *end; /* The window. A decoder moves `next` over what it has used. */
    const char *name;
    bool compressed;

    struct archive *archive;
    const uint8_t *block_next, *block_end; /* What the window has not reached of the last block. */
    size_t from_block;                     /* How much of the window's tail came from that block. */
    uint64_t unpacked;                     /* Bytes up to the end of that block. */
    bool drained;
    uint8_t *seam; /* Joins the end of one block to the start of the next. */
};

/* Borrows `fd` and `name`. Close the input whether or not this succeeds. */
bool input_open(struct input *input, int fd, const char *name, struct bough_error *error);
void input_close(struct input *input);

/* Widens the window to at least `wanted` bytes, or to all that are left. The window may move. */
bool input_want(struct input *input, size_t wanted, struct bough_error *error);

static inline size_t input_available(const struct input *input)
{
    return (size_t)(input->end - input->next);
}

/* How much of the file itself has been read. */
uint64_t input_packed_offset(const struct input *input);

/* Sets "NAME: byte OFFSET: ..." and is false. */
bool input_fail(const struct input *input, struct bough_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The same, for a file that ends inside a record. */
bool input_fail_cut_short(const struct input *input, struct bough_error *error);

#endif
