/* Decompression, by each format's own library. libarchive's filters will not do: they skip gzip's
 * checksum, refuse zstd's long windows, and take an empty lz4 frame or a damaged second stream for
 * the end. */
#ifndef BOUGH_FORMATS_CODECS_H
#define BOUGH_FORMATS_CODECS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A codec moves `in` and `out` over what it has used and made. */
struct transfer {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_end;
    bool ended_frame; /* With its checksum verified. Another may follow. */
};

struct codec {
    const char *magic;
    size_t magic_size;
    void *(*open)(void);
    /* Returns NULL, or what is wrong with the data. */
    const char *(*unpack)(void *state, struct transfer *transfer);
    void (*close)(void *state);
};

/* The codec whose frame starts here, or NULL. */
const struct codec *codec_of(const uint8_t *bytes, size_t size);

#endif
