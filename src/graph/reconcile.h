/* Global reconciliation: the fewest copies of a function's blocks that make the trees' predictions
 * on every path, seen in training or not. */
#ifndef BOUGH_GRAPH_RECONCILE_H
#define BOUGH_GRAPH_RECONCILE_H

#include "graph/copy_graph.h"
#include "graph/trees.h"

struct counted_window {
    uint32_t first, length; /* In `symbols`. The last is the outcome. */
    uint64_t count;
};

/* One function's windows. A symbol is an edge of its graph plus 1, or 0 for the start of a call. */
struct histories {
    const struct cfg *cfg;
    bool *remembered; /* By block: whether its edges enter the history. */
    bool *predicted;  /* By block: whether it has two edges and is to have a tree. */
    ARRAY(uint32_t) symbols;
    ARRAY(struct counted_window) windows;
};

void histories_add(struct histories *histories, struct context context, uint32_t edge,
                   uint64_t count);
void histories_free(struct histories *histories);

/* A branch is known by its block. */
struct history_trees grow_trees(const struct histories *histories);
/* The trees are pruned. The copies' ways get the counts of the windows. */
struct copy_graph reconcile(const struct histories *histories, const struct history_trees *trees);

#endif
