/* Turns a chunk's codes into batches. */
#ifndef BOUGH_TRACE_DECODER_H
#define BOUGH_TRACE_DECODER_H

#include "trace/native_reader.h"

/* A batch and its storage. */
struct decoded {
    struct bough_batch batch;
    size_t capacity;
    uint32_t *events, *distances;
    uint64_t *targets;
    /* The instructions after the last event. They belong to the first distance of the next batch,
     * which may be decoded elsewhere, so whoever orders the batches adds them. */
    uint64_t tail;
    bool ends_chunk;
    uint32_t call_stack[MAX_STORED_CALLS];
};

struct decoder {
    const struct native_reader *reader;
    const struct route *route;
    ZSTD_DCtx *decompressor;
    byte_array payload, unpacked;

    uint64_t chunk;
    struct chunk_header header;
    struct cursor codes;
    uint32_t successors; /* As in a hop, for the node where the walk stands. */
    uint64_t instructions;
    bool at_start;
};

void decoded_init(struct decoded *decoded, const struct route *route, size_t capacity);
void decoded_free(struct decoded *decoded);

void decoder_init(struct decoder *decoder, const struct native_reader *reader,
                  const struct route *route);
bool decoder_start(struct decoder *decoder, uint64_t chunk, struct bough_error *error);
bool decoder_fill(struct decoder *decoder, struct decoded *out, struct bough_error *error);
void decoder_free(struct decoder *decoder);

#endif
