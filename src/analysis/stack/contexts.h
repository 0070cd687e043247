/* The calling context tree (Ammons, Ball and Larus 1997). A context is a function, with the chain
 * of calls that led to it.
 *
 * Recursion is folded, but only where that loses no function from the chain, so that the sum over
 * a function's outermost contexts is always its exact total. In main > a > b > a > b > a the second
 * `b` is the first again: both are called from one site, and nothing new lies between them. */
#ifndef BOUGH_ANALYSIS_STACK_CONTEXTS_H
#define BOUGH_ANALYSIS_STACK_CONTEXTS_H

#include "analysis/stack/functions.h"
#include "trace/catalog.h"

/* The parent of the outermost calls. It has no function. */
enum { ROOT_CONTEXT = 0 };

/* Parents come before their children. */
struct context_node {
    uint32_t parent;
    uint32_t call; /* The site that called or jumped here; NO_SITE under the root. */
    /* NO_FUNCTION for the root, and for a leaf that stands for its parent's pruned callees. */
    uint32_t function;
    uint32_t depth : 31, is_outermost : 1; /* No ancestor has its function. */
    uint64_t weight;                       /* The events that ran in it. */
};

struct context_link {
    uint32_t parent, call, function, child; /* The child is never the root, so 0 is a free slot. */
};

struct context_tree {
    ARRAY(struct context_node) nodes;
    struct context_link *links; /* A hash table. */
    size_t link_count, link_mask;
    /* The functions on the chain of `cursor`, counted by id. */
    ARRAY(uint32_t) on_chain;
    uint32_t cursor;
};

void context_tree_init(struct context_tree *tree);
void context_tree_free(struct context_tree *tree);

uint32_t context_add(struct context_tree *tree, struct context_link *slot,
                     struct context_link link);

static inline struct context_link *context_probe(const struct context_tree *tree,
                                                 struct context_link key)
{
    uint64_t mixed = (((uint64_t)key.parent << 32 | key.call) + ((uint64_t)key.function << 17)) *
                     0x9e3779b97f4a7c15;
    for (size_t i = mixed >> 36;; i++) {
        struct context_link *slot = &tree->links[i & tree->link_mask];
        if (((slot->parent ^ key.parent) | (slot->call ^ key.call) |
             (slot->function ^ key.function)) == 0 ||
            slot->child == 0)
            return slot;
    }
}

static inline uint32_t context_child(struct context_tree *tree, uint32_t parent, uint32_t call,
                                     uint32_t function)
{
    struct context_link key = {parent, call, function, 0}, *slot = context_probe(tree, key);
    return slot->child ? slot->child : context_add(tree, slot, key);
}

/* How a smaller tree stands for a larger. Free both arrays. */
struct pruning {
    uint32_t *ids;  /* By old context: itself anew, or the leaf that now stands for it. */
    bool *survives; /* By old context. */
};

/* Makes a tree of the `wanted` heaviest contexts, and of those that `survives` already marks, with
 * their ancestors. It takes over that array. */
struct pruning context_tree_prune(const struct context_tree *tree, bool *survives, size_t wanted,
                                  struct context_tree *pruned);

#endif
