/* A buffered output file, compressed as its name's ending says. The first failure is kept, and
 * later writes do nothing. */
#ifndef BOUGH_FORMATS_SINK_H
#define BOUGH_FORMATS_SINK_H

#include "base/output.h"

#include <stdint.h>

enum { SINK_SIZE = 256 << 10 };

struct sink {
    struct output output;
    struct archive *archive;
    struct ZSTD_CCtx_s *zstd; /* libarchive's filter would leave out the checksum. */
    bool failed;
    struct bough_error error;
    size_t used;
    uint8_t buffer[SINK_SIZE];
};

struct sink *sink_open(const char *path, struct bough_error *error);
/* Frees the sink. The file takes its name only if `keep` is set and every write went well. */
bool sink_close(struct sink *sink, bool keep, struct bough_error *error);

/* Ends the stream early, which frees the compressor's memory. */
void sink_finish(struct sink *sink);

/* Returns false, with the error set, if this or any earlier write failed. */
bool sink_write(struct sink *sink, const void *bytes, size_t size, struct bough_error *error);
void sink_flush(struct sink *sink);
/* For short texts. */
void sink_print(struct sink *sink, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns room for the next `size` bytes, which the caller must fill. */
static inline uint8_t *sink_take(struct sink *sink, size_t size)
{
    if (SINK_SIZE - sink->used < size)
        sink_flush(sink);
    sink->used += size;
    return sink->buffer + sink->used - size;
}

/* Lower-case digits, without a prefix. */
static inline void sink_number(struct sink *sink, uint64_t number, unsigned base)
{
    size_t length = 1;
    for (uint64_t rest = number / base; rest > 0; rest /= base)
        length++;
    for (uint8_t *digits = sink_take(sink, length); length > 0; number /= base)
        digits[--length] = (uint8_t) "0123456789abcdef"[number % base];
}

#endif
