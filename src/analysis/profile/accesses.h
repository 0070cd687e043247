/* Reads and writes of memory, counted from the stored code. As in cachegrind, an instruction that
 * does both counts as a read. A string instruction counts once, however long it runs. */
#ifndef BOUGH_ANALYSIS_PROFILE_ACCESSES_H
#define BOUGH_ANALYSIS_PROFILE_ACCESSES_H

#include "analysis/pass.h"
#include "analysis/profile/costs.h"
#include "trace/blocks.h"

struct accesses {
    uint64_t reads, writes;
};

/* Of one run through straight code. What is absent has none. */
struct accesses accesses_at(const struct code *code, uint64_t pc, uint32_t instructions);
void add_accesses(struct costs *costs, struct accesses accesses, uint64_t times);

/* Zeroed, it is empty. */
struct access_counter {
    struct block_table blocks;
    ARRAY(struct accesses) by_block, by_row;
    ARRAY(uint32_t) ids;
};

/* Adds those of event `i` to row `rows[i]`, which is below `row_count`. */
void access_counter_take(struct access_counter *counter, const struct code *code,
                         const uint32_t *rows, size_t row_count, const struct slice *slice);
/* Row N becomes, or joins, row `ids[N]`. */
void access_counter_renumber(struct access_counter *counter, const uint32_t *ids);
void access_counter_free(struct access_counter *counter);

#endif
