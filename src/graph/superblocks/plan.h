/* Superblocks chosen ahead of time, from a function's graph and its paths:
 *
 *     path_profile_from_blocks(&profile, &cfg, blocks, count);
 *     struct plan plan = plan_superblocks(&cfg, &profile, STRATEGY_PHASE, PLAN_WINNING_LINKS);
 *     struct outcome outcome = replay_plan(&plan, &profile, unroll);
 *
 * A superblock is a chain of blocks that is entered only at its head. No chain runs through a loop
 * head. Side entrances go to a copy of the chain's tail, which is no superblock. */
#ifndef BOUGH_GRAPH_SUPERBLOCKS_PLAN_H
#define BOUGH_GRAPH_SUPERBLOCKS_PLAN_H

#include "graph/flow.h"

#define NO_CHAIN UINT32_MAX

enum strategy {
    STRATEGY_EDGE,
    STRATEGY_PATH,
    STRATEGY_PHASE, /* By paths, and a loop's hot paths each get a chain, linked by side exits. */
    STRATEGY_MRET,  /* These two work as the program runs; see policies.h. */
    STRATEGY_DECO,
    STRATEGY_COUNT,
};

enum {
    LEAST_CHAIN_RUNS = 10,
    MOST_LINKED = 8,
    LINKED_SHARE_DIVISOR = 20, /* A linked path has a twentieth of its loop's iterations. */
};

struct chain {
    uint32_t first_step, edge_count; /* Its inner edges, and the back edge if it loops. */
    uint32_t head;
    bool loops;
    bool is_copy;   /* All of it is new code: it shares its blocks with another chain. */
    uint32_t group; /* Its linked loop, or NO_CHAIN. */
};

/* The chains of one loop, hottest first. Each begins at the loop's head and loops. */
struct linked_loop {
    uint32_t chains[MOST_LINKED], count;
    uint32_t on_entry;   /* The chain to start in. */
    uint32_t on_reentry; /* The chain that the back edges of other code lead to. */
    uint64_t followers[MOST_LINKED][MOST_LINKED]; /* How often the second ran after the first. */
};

struct plan {
    const struct cfg *cfg;
    ARRAY(struct chain) chains;
    ARRAY(uint32_t) steps;
    ARRAY(struct linked_loop) groups;
    uint32_t *chain_at; /* By block: a chain that it heads, or NO_CHAIN. */
};

enum plan_links { PLAN_ALL_LINKS, PLAN_WINNING_LINKS /* Only where they save early exits. */ };

/* The strategy is one of the first three. The graph must outlive the plan. */
struct plan plan_superblocks(const struct cfg *cfg, const struct path_profile *profile,
                             enum strategy strategy, enum plan_links links);
void plan_free(struct plan *plan);

/* The chain that control enters on reaching a block from outside any, or NO_CHAIN. */
uint32_t plan_entered(const struct plan *plan, uint32_t block, bool by_back_edge);
/* The chain that goes on, at position + 1, when `chain` is left at `position` by `edge`; or
 * NO_CHAIN for the original code. */
uint32_t plan_link(const struct plan *plan, uint32_t chain, uint32_t position, uint32_t edge);
/* The position from which tail duplication copies a chain: that of its first side entrance, or its
 * number of blocks if it has none. */
uint32_t plan_tail(const struct plan *plan, uint32_t chain);

static inline struct trail chain_trail(const struct plan *plan, uint32_t chain)
{
    const struct chain *entry = &plan->chains.items[chain];
    return (struct trail){plan->steps.items + entry->first_step, entry->edge_count};
}

static inline uint32_t chain_length(const struct chain *chain)
{
    return chain->edge_count + !chain->loops;
}

static inline uint32_t chain_block(const struct plan *plan, uint32_t chain, uint32_t position)
{
    return position == 0 ? plan->chains.items[chain].head
                         : plan->cfg->edges.items[chain_trail(plan, chain).edges[position - 1]].to;
}

#endif
