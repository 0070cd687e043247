#include "analysis/profile/inlined_frames.h"

/* Lighter contexts are not split in the tree, or it would grow too large. */
static const double least_split_share = 1e-5;

/* A tree that grows by path: a node has one child for each routine. */
struct growing_tree {
    call_tree nodes;
    struct interner keys;
    ARRAY(uint32_t) ids;
};

struct expander {
    struct cost_profile *profile;
    struct call_graph *graph;
    /* Under its root each function, and under that what was inlined into it, with their costs. */
    struct growing_tree shapes;
    struct children children;
    struct costs *totals;
    struct growing_tree result;
};

static uint32_t child_of(struct growing_tree *tree, uint32_t parent, uint32_t routine)
{
    bool is_new;
    uint32_t key = intern(&tree->keys, (uint32_t[]){parent, routine}, 2 * sizeof parent, &is_new);
    if (is_new) {
        struct call_node node = {parent, routine, tree->nodes.items[parent].routine,
                                 .site = NO_SITE};
        *array_push(&tree->ids) = (uint32_t)tree->nodes.count;
        *array_push(&tree->nodes) = node;
    }
    return tree->ids.items[key];
}

/* The outermost frame is the function itself, which is `node`. */
static uint32_t descend(struct expander *expander, struct growing_tree *tree, uint32_t node,
                        const struct bough_frame *frame, uint32_t site)
{
    if (!frame || !frame->inlined_at)
        return node;
    node = descend(expander, tree, node, frame->inlined_at, site);
    return *frame->function ? child_of(tree, node,
                                       inlined_routine(expander->graph, expander->profile->subject,
                                                       frame->function, site))
                            : node;
}

static void find_shapes(struct expander *expander)
{
    struct subject *subject = expander->profile->subject;
    const struct code_profile *code = &expander->profile->code;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const struct profiled_instruction *instruction = &code->instructions.items[i];
        uint32_t function = function_of_site(&subject->functions, instruction->site);
        uint32_t node =
            child_of(&expander->shapes, 0, routine_of_function(expander->graph, subject, function));
        node = descend(expander, &expander->shapes, node, instruction_frame(subject, instruction),
                       instruction->site);
        costs_add(&expander->shapes.nodes.items[node].own, &instruction->costs);
    }
    expander->children = list_children(&expander->shapes.nodes);
    expander->totals = subtree_costs(&expander->shapes.nodes);
}

/* Moves to the frames under `shape` their shares of the own costs of `host`. */
static void split(struct expander *expander, struct growing_tree *tree, uint32_t host,
                  uint32_t node, uint32_t shape, const struct costs *shares)
{
    for (uint32_t id = expander->children.first[shape]; id; id = expander->children.next[id]) {
        uint32_t child = child_of(tree, node, expander->shapes.nodes.items[id].routine);
        for (int metric = 0; metric < METRIC_COUNT; metric++) {
            double part = expander->shapes.nodes.items[id].own.of[metric] * shares->of[metric];
            tree->nodes.items[child].own.of[metric] += part;
            tree->nodes.items[host].own.of[metric] -= part;
        }
        split(expander, tree, host, child, id, shares);
    }
}

/* `all` is the routine's own cost in every context, stubs included. */
static void split_node(struct expander *expander, struct growing_tree *tree, uint32_t node,
                       struct costs own, const struct costs *all)
{
    uint32_t key[] = {0, tree->nodes.items[node].routine};
    uint32_t shape = interner_find(&expander->shapes.keys, key, sizeof key);
    if (shape == INTERNER_ABSENT)
        return;
    shape = expander->shapes.ids.items[shape];
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        double whole = fmax(all->of[metric], expander->totals[shape].of[metric]);
        own.of[metric] = whole > 0 ? own.of[metric] / whole : 0;
    }
    split(expander, tree, node, node, shape, &own);
}

static void plant(struct growing_tree *tree)
{
    *array_push(&tree->nodes) =
        (struct call_node){.routine = NO_ROUTINE, .caller = NO_ROUTINE, .site = NO_SITE};
}

static void free_tree(struct growing_tree *tree)
{
    free(tree->nodes.items);
    interner_free(&tree->keys);
    free(tree->ids.items);
}

/* Fills `result`, and adds to `unsplit`, by routine, the own costs that it leaves whole. */
static void copy_tree(struct expander *expander, const struct costs *all, struct costs *unsplit)
{
    const call_tree *old = &expander->graph->tree;
    struct growing_tree *result = &expander->result;
    struct locator *locator = expander->profile->subject->locator;
    double least = least_split_share * (double)subject_instructions(expander->profile->subject);
    uint32_t *ids = allocate(old->count, sizeof *ids);
    result->nodes.items[0].own = old->items[0].own;
    for (size_t id = 1; id < old->count; id++) {
        const struct call_node *node = &old->items[id];
        uint32_t parent = ids[node->parent];
        if (node->site != NO_SITE && node->caller == old->items[node->parent].routine)
            parent = descend(expander, result, parent, locator_position(locator, node->site).frame,
                             node->site);
        ids[id] = child_of(result, parent, node->routine);
        result->nodes.items[ids[id]].calls += node->calls;
        costs_add(&result->nodes.items[ids[id]].own, &node->own);
        if (node->routine != NO_ROUTINE && node->own.of[METRIC_INSTRUCTIONS] >= least)
            split_node(expander, result, ids[id], node->own, &all[node->routine]);
        else if (node->routine != NO_ROUTINE)
            costs_add(&unsplit[node->routine], &node->own);
    }
    free(ids);
}

void add_inlined_frames(struct cost_profile *profile)
{
    struct call_graph *graph = &profile->graph;
    struct expander expander = {.profile = profile, .graph = graph};
    size_t count = graph->routines.count;
    struct costs *all = allocate(count, sizeof *all), *unsplit = allocate(count, sizeof *all);
    for (size_t id = 0; id < count; id++)
        all[id] = unsplit[id] = graph->routines.items[id].own; /* Those of pruned contexts. */
    for (size_t id = 0; id < graph->tree.count; id++)
        if (graph->tree.items[id].routine != NO_ROUTINE)
            costs_add(&all[graph->tree.items[id].routine], &graph->tree.items[id].own);
    struct growing_tree rest = {0};
    plant(&expander.shapes);
    plant(&expander.result);
    plant(&rest);
    find_shapes(&expander);
    copy_tree(&expander, all, unsplit);
    /* Each function here gives up what its inlined frames gain, so its total stays as it is. */
    for (uint32_t id = 0; id < count; id++)
        split_node(&expander, &rest, child_of(&rest, 0, id), unsplit[id], &all[id]);
    call_graph_absorb(graph, &rest.nodes, NULL);
    call_tree old = graph->tree;
    graph->tree = expander.result.nodes;
    expander.result.nodes = old;
    free_tree(&expander.result);
    free_tree(&expander.shapes);
    free_tree(&rest);
    children_free(&expander.children);
    free(expander.totals);
    free(all);
    free(unsplit);
}
