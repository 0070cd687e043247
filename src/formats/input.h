/* The unpacked bytes of a file or pipe, seen through a window that decoders read in place.
 * Each container, as in trace.gz inside a tar inside xz, is one more input on top of the last. */
#ifndef BOUGH_FORMATS_INPUT_H
#define BOUGH_FORMATS_INPUT_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { INPUT_MAX_WANTED = 64 << 10 };

struct input;

/* Where an input's bytes come from. */
struct input_source {
    /* Puts at least a byte at `into` and says how many, or sets `drained`. */
    bool (*read)(struct input *input, uint8_t *into, size_t *size, struct bough_error *error);
    void (*close)(void *state); /* May be NULL. */
};

struct input {
    const uint8_t *next, *end; /* The window. A decoder moves `next` over what it has used. */
    const char *name;
    struct input *packed; /* What this one unpacks; NULL for the file itself. */

    const struct input_source *source;
    void *state;
    int fd;
    uint8_t *buffer;
    uint64_t total; /* Bytes up to `end`. */
    uint64_t expanded;
    bool drained;
    bool is_limited; /* It is or is inside an archive, which may expand only so far. */
};

/* Borrows `fd` and `name`. Close the input whether or not this succeeds. */
bool input_open(struct input *input, int fd, const char *name, struct bough_error *error);
void input_close(struct input *input);

/* Widens the window to at least `wanted` bytes, or to all that are left. The window may move. */
bool input_want(struct input *input, size_t wanted, struct bough_error *error);
/* Passes over the rest, so that every container's checksum is verified. */
bool input_drain(struct input *input, struct bough_error *error);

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

/* The rest is for containers. */

/* The input becomes the `packed` of a new one, in its place. */
void input_push(struct input *input, const struct input_source *source, void *state);
/* Pushes an input for each compression that the window starts with. */
bool input_unpack(struct input *input, struct bough_error *error);
/* Undoes the last push. */
void input_pop(struct input *input);
bool input_fail_to_unpack(const struct input *input, const char *cause, struct bough_error *error);

#endif
