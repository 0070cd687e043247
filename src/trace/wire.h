/* The native file's numbers, strings and packed blocks, both ways. */
#ifndef BOUGH_TRACE_WIRE_H
#define BOUGH_TRACE_WIRE_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <zstd.h>

typedef ARRAY(uint8_t) byte_array;

void put_bytes(byte_array *out, const void *bytes, size_t size);
void put_number(byte_array *out, uint64_t value);
void put_string(byte_array *out, const char *text);
void put_packed(byte_array *out, const void *bytes, size_t size, ZSTD_CCtx *compressor);

/* Small differences of either sign become small numbers. */
static inline uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t unzigzag(uint64_t number)
{
    return number >> 1 ^ (0 - (number & 1));
}

/* Reading past the end, or a value out of range, sets `bad` and yields zeros from then on. */
struct cursor {
    const uint8_t *next, *end;
    bool bad;
};

static inline bool cursor_has_more(const struct cursor *in)
{
    return in->next < in->end;
}

/* Returns the condition, and spoils the cursor if it is false. */
static inline bool cursor_require(struct cursor *in, bool condition)
{
    if (!condition)
        *in = (struct cursor){in->end, in->end, true};
    return condition;
}

uint64_t get_number(struct cursor *in);
uint64_t get_number_below(struct cursor *in, uint64_t limit);
/* Points into the cursor's bytes. */
const char *get_string(struct cursor *in);
/* Takes the rest of `in`. The result points into `in` or into `scratch`. */
struct cursor get_packed(struct cursor *in, size_t limit, byte_array *scratch,
                         ZSTD_DCtx *decompressor);

/* The sizes of a file's tables so far. */
struct expansion {
    uint64_t packed, unpacked;
};

/* As get_packed, for what stays in memory: together, tables may not unpack to more than honest ones
 * do. */
struct cursor get_table(struct cursor *in, struct expansion *expansion, byte_array *scratch,
                        ZSTD_DCtx *decompressor);

#endif
