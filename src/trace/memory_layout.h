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
    /* A control byte is the address's size, plus TERM_SIZES times the value's, plus this flag. */
    TERM_SIZES = 9,
    CONTROL_HAS_SITE = 128,
};

/* A site's address and value, in that order, are expected to move as they last did, and the same
 * site to follow it. All start from 0 in each chunk. */
struct expectation {
    uint64_t last[2], stride[2];
    uint32_t successor, chunk;
};

static inline struct expectation *expectation_in(struct expectation *expectation, uint32_t chunk)
{
    if (__builtin_expect(expectation->chunk != chunk, 0))
        *expectation = (struct expectation){.chunk = chunk};
    return expectation;
}

#endif
