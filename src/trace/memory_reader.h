/* Reads the loads and stores of a native trace. */
#ifndef BOUGH_TRACE_MEMORY_READER_H
#define BOUGH_TRACE_MEMORY_READER_H

#include "trace/attachments.h"
#include "trace/memory_layout.h"

struct memory_chunk {
    uint32_t thread;
    size_t attachment;
};

struct memory_reader {
    const struct bough_reader *trace;
    /* Has the sites of the loads and stores, and no passes. The caller closes it. */
    struct bough_reader *sites;
    ARRAY(struct memory_chunk) chunks; /* By thread, and then in order. */

    struct attachment_search search;
    struct expectation *expectations;
    uint32_t chunks_read;
    byte_array lanes[MEMORY_LANES];
    ZSTD_DCtx *decompressor;
};

/* Accesses that a thread made between two counts of its conditional branches. */
struct access_run {
    const struct access *accesses;
    size_t count;
    uint64_t clock_before, clock_after;
};

bool has_memory_accesses(const struct bough_reader *trace);
/* Call memory_reader_free whether or not this succeeds. */
bool memory_reader_open(struct memory_reader *reader, const struct bough_reader *trace,
                        struct bough_error *error);
bool memory_reader_read(struct memory_reader *reader, const struct memory_chunk *chunk,
                        void (*take)(void *context, const struct access_run *run), void *context,
                        struct bough_error *error);
void memory_reader_free(struct memory_reader *reader);

#endif
