#include "graph/trees.h"

#include <math.h>

void trees_add(struct history_trees *trees, uint32_t branch, struct context context, unsigned way,
               uint64_t count)
{
    uint32_t key[] = {NO_NODE, branch};
    for (uint32_t left = context.length;; left--) {
        bool is_new;
        uint32_t node = intern(&trees->keys, key, sizeof key, &is_new);
        if (is_new)
            *array_push(&trees->nodes) = (struct history_node){.parent = key[0], .edge = key[1]};
        trees->nodes.items[node].counts[way] += count;
        if (left == 0)
            return;
        key[0] = node;
        key[1] = context.edges[left - 1];
    }
}

uint64_t node_saving(const struct history_trees *trees, uint32_t id)
{
    const struct history_node *node = &trees->nodes.items[id];
    if (node->parent == NO_NODE)
        return 0;
    return node->counts[node->prediction] -
           node->counts[trees->nodes.items[node->parent].prediction];
}

uint64_t trees_prune(struct history_trees *trees, double least_gain)
{
    struct history_node *nodes = trees->nodes.items;
    for (uint32_t id = 0; id < trees->nodes.count; id++) {
        struct history_node *node = &nodes[id];
        bool follows_parent = node->counts[0] == node->counts[1] && node->parent != NO_NODE;
        node->prediction =
            follows_parent ? nodes[node->parent].prediction : node->counts[1] > node->counts[0];
        node->gain = (double)node_saving(trees, id) - least_gain;
    }
    /* A node that gains nothing itself may lead to one that does. */
    for (size_t id = trees->nodes.count; id-- > 0;)
        if (nodes[id].parent != NO_NODE)
            nodes[nodes[id].parent].gain += fmax(nodes[id].gain, 0);
    uint64_t misses = 0;
    for (uint32_t id = 0; id < trees->nodes.count; id++) {
        struct history_node *node = &nodes[id];
        node->is_kept = node->parent == NO_NODE || (node->gain > 0 && nodes[node->parent].is_kept);
        if (node->parent == NO_NODE)
            misses += node->counts[!node->prediction];
        else if (node->is_kept)
            misses -= node_saving(trees, id);
    }
    return misses;
}

uint32_t trees_match(const struct history_trees *trees, uint32_t branch, struct context context)
{
    uint32_t key[] = {NO_NODE, branch};
    for (uint32_t left = context.length;; left--) {
        uint32_t node = interner_find(&trees->keys, key, sizeof key);
        if (node == INTERNER_ABSENT || !trees->nodes.items[node].is_kept)
            return key[0];
        if (left == 0)
            return node;
        key[0] = node;
        key[1] = context.edges[left - 1];
    }
}

void trees_free(struct history_trees *trees)
{
    interner_free(&trees->keys);
    free(trees->nodes.items);
}
