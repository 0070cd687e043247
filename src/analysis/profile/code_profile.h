/* Costs by instruction. In a trace without its code, the straight code before a branch is charged
 * to that branch. */
#ifndef BOUGH_ANALYSIS_PROFILE_CODE_PROFILE_H
#define BOUGH_ANALYSIS_PROFILE_CODE_PROFILE_H

#include "analysis/pass.h"
#include "analysis/profile/ledger.h"
#include "trace/blocks.h"

struct profiled_instruction {
    uint64_t pc;
    uint32_t site; /* The branch that it is, or that its straight code ends with. */
    bool is_branch;
    uint64_t executed;
    struct costs costs;
};

/* Where an indirect jump went. */
struct jump_count {
    uint32_t site;
    uint64_t target, count;
};

struct instruction_tally {
    uint64_t stall;
    struct cache_misses misses;
};

struct block_tally {
    uint64_t executed;
    size_t first; /* 1 + the place of its instructions' tallies, or 0. */
};

struct code_profile {
    ARRAY(struct profiled_instruction) instructions; /* By pc. */
    ARRAY(struct jump_count) jumps;                  /* By site, if they are counted. */
    bool counts_jumps;

    struct block_table blocks;
    ARRAY(struct block_tally) block_tallies;
    ARRAY(struct instruction_tally) tallies;
    ARRAY(uint32_t) ids;
    struct interner jump_keys;
};

struct cost_profile;

void code_profile_join(struct code_profile *code, struct pass *pass, bool counts_jumps);
/* Call once the profile has its costs by site. */
void code_profile_finish(struct code_profile *code, const struct cost_profile *profile);
void code_profile_free(struct code_profile *code);

/* From the trace, or else the module's file or debug file; or failing those, that of its branch.
 * May be NULL. */
const struct bough_frame *instruction_frame(struct subject *subject,
                                            const struct profiled_instruction *instruction);

#endif
