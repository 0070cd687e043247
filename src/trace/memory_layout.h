/* What the writer and the reader of a trace's loads and stores agree on. docs/memory.md defines it.
 */
#ifndef BOUGH_TRACE_MEMORY_LAYOUT_H
#define BOUGH_TRACE_MEMORY_LAYOUT_H

#include "trace/catalog.h"

/* What a SECTION_MEMORY holds. */
enum memory_part { MEMORY_SITES, MEMORY_CHUNK, MEMORY_POSITIONS };

/* Loads and stores have a catalog of their own, so that they can be located as branches are. In its
 * sites, `kind` is one of these, `version` is the bytes accessed, and `flags` tells apart two
 * operands of one instruction. */
enum memory_kind { MEMORY_LOAD, MEMORY_STORE, MEMORY_MODIFY, MEMORY_KINDS };

static inline uint32_t memory_site_size(const struct bough_site *site)
{
    return site->version;
}

struct access {
    uint64_t address, value;
    uint32_t site;
};

/* A chunk keeps like bytes together, where they compress best. */
enum memory_lane {
    LANE_RUNS,
    LANE_CONTROLS,
    LANE_SITES,
    LANE_ADDRESSES,
    LANE_VALUES,
    MEMORY_LANES
};

enum {
    MAX_CHUNK_ACCESSES = 1 << 20,
    MAX_RUN_ACCESSES = 1 << 10,
    /* A control byte holds two size codes and a flag. */
    SIZE_CODE_BITS = 3,
    LAST_SIZE_CODE = 7,
    CONTROL_HAS_SITE = 1 << 2 * SIZE_CODE_BITS,
};

/* The last code stands for 8 bytes, and the others for themselves. */
static inline size_t size_of_code(unsigned code)
{
    return code + (code == LAST_SIZE_CODE);
}

/* An address or a value is expected to move as it last did. */
struct series {
    uint64_t last, stride;
};

/* What is expected of a site. It starts afresh in each chunk. */
struct expectation {
    struct series address, value;
    uint32_t successor, chunk;
};

static inline struct expectation *expectation_in(struct expectation *expectation, uint32_t chunk)
{
    if (__builtin_expect(expectation->chunk != chunk, 0))
        *expectation = (struct expectation){.chunk = chunk};
    return expectation;
}

#endif
