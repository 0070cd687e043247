/* What superblocks cost and how well they hold on a run. */
#ifndef BOUGH_GRAPH_SUPERBLOCKS_REPLAY_H
#define BOUGH_GRAPH_SUPERBLOCKS_REPLAY_H

#include "graph/superblocks/plan.h"

struct outcome {
    uint64_t superblocks, duplicated_blocks, duplicated_instructions;
    uint64_t entries; /* Each iteration of a chain that loops is one, and so is each link. */
    /* Departures by an edge that is not the chain's next, unless they leave the chain's loop. */
    uint64_t early_exits;
    uint64_t blocks_inside;
    uint64_t paths_outside; /* Paths that could have entered a superblock, and entered none. */
};

/* The profile, which needs its successions, may be of another run than the plan's. Chains that loop
 * are laid out `unroll` times. */
struct outcome replay_plan(const struct plan *plan, const struct path_profile *profile,
                           uint32_t unroll);
/* By block: the early exits from the chains that it heads. Free it. */
uint64_t *early_exits_by_head(const struct plan *plan, const struct path_profile *profile);

/* The bodies of a graph's loops, each found when first wanted. Set `cfg`, and zero the rest. */
struct loop_bodies {
    const struct cfg *cfg;
    ARRAY(bool *) by_head;
};

/* Whether to leave a chain by this edge is an early exit. */
bool exits_early(struct loop_bodies *bodies, struct trail chain, uint32_t edge);
void loop_bodies_free(struct loop_bodies *bodies);

/* A single block makes a superblock only if it loops. */
bool could_be_superblock(const struct cfg *cfg, struct trail path);
void count_copies(struct outcome *outcome, const struct cfg *cfg, uint32_t block, uint64_t copies);

#endif
