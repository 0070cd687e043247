#include "analysis/stack/contexts.h"

enum { FIRST_LINK_SLOTS = 1024 };

void context_tree_init(struct context_tree *tree)
{
    *tree = (struct context_tree){.links = allocate(FIRST_LINK_SLOTS, sizeof *tree->links),
                                  .link_mask = FIRST_LINK_SLOTS - 1};
    *array_push(&tree->nodes) = (struct context_node){.call = NO_SITE, .function = NO_FUNCTION};
}

void context_tree_free(struct context_tree *tree)
{
    free(tree->nodes.items);
    free(tree->links);
    free(tree->on_chain.items);
}

static void grow_links(struct context_tree *tree)
{
    struct context_link *old = tree->links;
    size_t old_slots = tree->link_mask + 1;
    tree->links = allocate(2 * old_slots, sizeof *old);
    tree->link_mask = 2 * old_slots - 1;
    for (size_t i = 0; i < old_slots; i++)
        if (old[i].child)
            *context_probe(tree, old[i]) = old[i];
    free(old);
}

static void add_link(struct context_tree *tree, struct context_link *slot, struct context_link link)
{
    *slot = link;
    if (2 * ++tree->link_count > tree->link_mask)
        grow_links(tree);
}

/* New contexts mostly lie near each other, so this climbs only a little way. */
static void move_cursor(struct context_tree *tree, uint32_t to)
{
    const struct context_node *nodes = tree->nodes.items;
    uint32_t from = tree->cursor;
    tree->cursor = to;
    while (from != to) {
        if (nodes[from].depth >= nodes[to].depth) {
            tree->on_chain.items[nodes[from].function]--;
            from = nodes[from].parent;
        } else {
            array_extend(&tree->on_chain, nodes[to].function + 1)[nodes[to].function]++;
            to = nodes[to].parent;
        }
    }
}

/* The ancestor that a recursive call can be folded into, or the root. */
static uint32_t fold(const struct context_tree *tree, struct context_link link)
{
    for (uint32_t id = link.parent;; id = tree->nodes.items[id].parent) {
        const struct context_node *node = &tree->nodes.items[id];
        if (node->call == link.call && node->function == link.function)
            return id;
        if (node->is_outermost)
            return ROOT_CONTEXT;
    }
}

static uint32_t add_node(struct context_tree *tree, struct context_link link, bool is_outermost)
{
    struct context_node node = {link.parent,   link.call,
                                link.function, tree->nodes.items[link.parent].depth + 1,
                                is_outermost,  0};
    *array_push(&tree->nodes) = node;
    return (uint32_t)tree->nodes.count - 1;
}

uint32_t context_add(struct context_tree *tree, struct context_link *slot, struct context_link link)
{
    move_cursor(tree, link.parent);
    bool recurs = link.function < tree->on_chain.count && tree->on_chain.items[link.function] > 0;
    link.child = recurs ? fold(tree, link) : ROOT_CONTEXT;
    if (link.child == ROOT_CONTEXT)
        link.child = add_node(tree, link, !recurs);
    add_link(tree, slot, link);
    return link.child;
}

/* The least weight of a subtree, as a power of two, that at most `wanted` reach. */
static uint64_t least_weight(const uint64_t *totals, size_t count, size_t wanted)
{
    size_t by_bits[65] = {0}, heavier = 0;
    for (size_t id = 0; id < count; id++)
        by_bits[totals[id] ? 64 - __builtin_clzll(totals[id]) : 0]++;
    int bits = 64;
    while (bits > 0 && (heavier += by_bits[bits]) <= wanted)
        bits--;
    return bits == 64 ? UINT64_MAX : (uint64_t)1 << bits;
}

static void choose_survivors(const struct context_tree *tree, bool *survives, size_t wanted)
{
    const struct context_node *nodes = tree->nodes.items;
    size_t count = tree->nodes.count;
    uint64_t *totals = allocate(count, sizeof *totals);
    for (size_t id = count; id-- > 1;) {
        totals[id] += nodes[id].weight;
        totals[nodes[id].parent] += totals[id];
    }
    uint64_t least = least_weight(totals, count, wanted);
    for (size_t id = count; id-- > 1;) {
        survives[id] |= totals[id] >= least && nodes[id].function != NO_FUNCTION;
        survives[nodes[id].parent] |= survives[id];
    }
    survives[ROOT_CONTEXT] = true;
    free(totals);
}

static uint32_t copy_of(struct context_tree *tree, struct context_link link, bool is_outermost)
{
    struct context_link *slot = context_probe(tree, link);
    if (slot->child)
        return slot->child;
    link.child = add_node(tree, link, is_outermost);
    add_link(tree, slot, link);
    return link.child;
}

struct pruning context_tree_prune(const struct context_tree *tree, bool *survives, size_t wanted,
                                  struct context_tree *pruned)
{
    choose_survivors(tree, survives, wanted);
    context_tree_init(pruned);
    uint32_t *ids = allocate(tree->nodes.count, sizeof *ids);
    for (size_t id = 1; id < tree->nodes.count; id++) {
        const struct context_node *node = &tree->nodes.items[id];
        struct context_link same = {ids[node->parent], node->call, node->function, 0};
        struct context_link rest = {ids[node->parent], NO_SITE, NO_FUNCTION, 0};
        ids[id] = survives[id]             ? copy_of(pruned, same, node->is_outermost)
                  : survives[node->parent] ? copy_of(pruned, rest, false)
                                           : ids[node->parent];
        pruned->nodes.items[ids[id]].weight += node->weight;
    }
    return (struct pruning){ids, survives};
}
