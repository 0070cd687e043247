/* Adds loads and stores to a native trace. */
#ifndef BOUGH_TRACE_MEMORY_WRITER_H
#define BOUGH_TRACE_MEMORY_WRITER_H

#include "base/task.h"
#include "trace/encoder.h"
#include "trace/memory_layout.h"

/* A full chunk, which a thread of its own compresses while the next one fills. */
struct packer {
    byte_array lanes[MEMORY_LANES], packed, payload;
    ZSTD_CCtx *compressor;
    struct task task;
};

struct memory_writer {
    struct encoder *encoder;
    struct catalog catalog; /* Sites and positions. The modules are the encoder's. */
    size_t sites_written;
    ARRAY(struct expectation) expectations;
    struct packer packer;
    uint64_t accesses;

    /* The chunk that is being filled. */
    uint32_t chunk, thread, last_site;
    uint64_t clock;
    byte_array lanes[MEMORY_LANES];
};

void memory_writer_begin(struct memory_writer *writer, struct encoder *encoder);
uint32_t memory_writer_site(struct memory_writer *writer, const struct bough_site *site);
/* Adds up to MAX_RUN_ACCESSES that a thread made between two counts of its conditional branches. */
void memory_writer_add(struct memory_writer *writer, uint32_t thread, const struct access *accesses,
                       size_t count, uint64_t clock_before, uint64_t clock_after);
/* Writes what is left, and the catalog's positions. */
void memory_writer_finish(struct memory_writer *writer);
void memory_writer_free(struct memory_writer *writer);

#endif
