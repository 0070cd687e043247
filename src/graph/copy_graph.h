/* A function's graph with some blocks copied. Way N of a copy leads to a copy of the block that
 * edge N of its original leads to, so the function means the same whatever the profile said. */
#ifndef BOUGH_GRAPH_COPY_GRAPH_H
#define BOUGH_GRAPH_COPY_GRAPH_H

#include "graph/cfg.h"

enum { MOST_COPIES = 200000 };

struct block_copy {
    uint32_t block, first_way;
};

struct copy_way {
    uint32_t to; /* A copy, or CFG_EXIT. */
    uint64_t count;
};

/* Copy 0 is the entry. With no copies, it stands for a graph that was too large. */
struct copy_graph {
    const struct cfg *cfg;
    ARRAY(struct block_copy) copies;
    ARRAY(struct copy_way) ways;
};

/* What a copy remembers of the way to it is a state. Returns the state after an edge. */
typedef uint64_t state_step(void *context, uint64_t state, uint32_t edge);

/* Makes a copy for each block and state that some way from the entry reaches, whether it ran or
 * not. `states`, if not NULL, gets the state of each; free it. */
struct copy_graph copy_graph_explore(const struct cfg *cfg, uint64_t first_state, state_step *step,
                                     void *context, uint64_t **states);
/* Remembers what both do, and has the counts of the first. */
struct copy_graph copy_graph_product(const struct copy_graph *a, const struct copy_graph *b);
void copy_graph_free(struct copy_graph *graph);

/* The instructions and edges that it adds. */
uint64_t copy_graph_growth(const struct copy_graph *graph);
/* With one prediction for each copy of the blocks that are `predicted`. */
uint64_t copy_graph_misses(const struct copy_graph *graph, const bool *predicted);

static inline const struct cfg_block *copied_block(const struct copy_graph *graph, uint32_t copy)
{
    return &graph->cfg->blocks.items[graph->copies.items[copy].block];
}

static inline struct copy_way *copy_ways(const struct copy_graph *graph, uint32_t copy)
{
    return &graph->ways.items[graph->copies.items[copy].first_way];
}

/* The edge must leave the copy's block. */
static inline struct copy_way *copy_way(const struct copy_graph *graph, uint32_t copy,
                                        uint32_t edge)
{
    return copy_ways(graph, copy) + (edge - copied_block(graph, copy)->first_edge);
}

#endif
