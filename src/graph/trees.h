/* History trees, after Young and Smith. Each two-way branch has a tree. Its root is the empty
 * context, and a child extends its parent by one older edge. Branches and edges are any numbers. */
#ifndef BOUGH_GRAPH_TREES_H
#define BOUGH_GRAPH_TREES_H

#include "base/interner.h"

#define NO_NODE UINT32_MAX

enum { MAX_DEPTH = 32 };

/* Oldest first. */
struct context {
    const uint32_t *edges;
    uint32_t length;
};

struct history_node {
    uint32_t parent; /* NO_NODE for a root. */
    uint32_t edge;   /* For a root, the branch. */
    uint64_t counts[2];
    double gain;
    uint8_t prediction;
    bool is_kept;
};

/* Zeroed trees are empty. Parents come before their children. */
struct history_trees {
    struct interner keys;
    ARRAY(struct history_node) nodes;
};

void trees_add(struct history_trees *trees, uint32_t branch, struct context context, unsigned way,
               uint64_t count);
/* Keeps the contexts that save more than `least_gain` mispredictions for each node that they need.
 * May be called again. Returns the mispredictions that are left. */
uint64_t trees_prune(struct history_trees *trees, double least_gain);
/* The deepest kept node that matches, or NO_NODE if the branch never ran. */
uint32_t trees_match(const struct history_trees *trees, uint32_t branch, struct context context);
void trees_free(struct history_trees *trees);

/* The mispredictions that a node saves over its parent; 0 for a root. */
uint64_t node_saving(const struct history_trees *trees, uint32_t id);

/* A branch that never ran goes way 0. */
static inline unsigned trees_predict(const struct history_trees *trees, uint32_t branch,
                                     struct context context)
{
    uint32_t node = trees_match(trees, branch, context);
    return node == NO_NODE ? 0 : trees->nodes.items[node].prediction;
}

#endif
