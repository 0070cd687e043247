/* A block is the straight code from where one event led up to the next event, that one included.
 * The table gives each a dense id. */
#ifndef BOUGH_TRACE_BLOCKS_H
#define BOUGH_TRACE_BLOCKS_H

#include "trace/batch.h"

struct block {
    uint64_t start; /* A pc; 0 if unknown. */
    uint32_t site, instructions;
};

struct block_slot {
    uint64_t key;
    uint32_t id_plus_one;
};

/* Zeroed, it is empty. */
struct block_table {
    ARRAY(struct block) list;
    struct block_slot *slots;
    size_t slot_mask;
    uint64_t next_start; /* Of the next batch's first block. Set it after a gap. */
};

/* Stores an id for each event of a batch that has targets and distances. */
void blocks_in_batch(struct block_table *table, const struct bough_batch *batch, uint32_t *ids);
void block_table_free(struct block_table *table);

#endif
