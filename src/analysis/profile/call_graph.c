#include "analysis/profile/call_graph.h"

#include "trace/catalog.h"

static uint32_t routine_by_key(struct call_graph *graph, const uint64_t key[static 2],
                               const char *name, uint32_t site, bool is_inlined)
{
    bool is_new;
    uint32_t id = intern(&graph->routine_keys, key, 2 * sizeof *key, &is_new);
    if (is_new)
        *array_push(&graph->routines) =
            (struct routine){.name = name, .site = site, .is_inlined = is_inlined};
    return id;
}

uint32_t routine_of_function(struct call_graph *graph, const struct subject *subject,
                             uint32_t function)
{
    if (function == NO_FUNCTION)
        return NO_ROUTINE;
    const struct known_function *known = &subject->functions.list.items[function];
    return routine_by_key(graph, (uint64_t[]){UINT64_MAX, function}, known->name, known->site,
                          false);
}

uint32_t inlined_routine(struct call_graph *graph, const struct subject *subject, const char *name,
                         uint32_t site)
{
    uint64_t key[] = {subject_site(subject, site)->module, hash_bytes(name, strlen(name))};
    return routine_by_key(graph, key, name, site, true);
}

struct call_edge *call_edge_between(struct call_graph *graph, uint32_t caller, uint32_t callee,
                                    uint32_t site)
{
    uint32_t key[] = {caller, callee, graph->has_edges_by_site ? site : NO_SITE};
    bool is_new;
    uint32_t id = intern(&graph->edge_keys, key, sizeof key, &is_new);
    if (is_new)
        *array_push(&graph->edges) =
            (struct call_edge){.caller = caller, .callee = callee, .site = key[2]};
    return &graph->edges.items[id];
}

struct costs *subtree_costs(const call_tree *tree)
{
    struct costs *totals = allocate(tree->count, sizeof *totals);
    for (size_t id = tree->count; id-- > 0;) {
        costs_add(&totals[id], &tree->items[id].own);
        if (id > 0)
            costs_add(&totals[tree->items[id].parent], &totals[id]);
    }
    return totals;
}

struct children list_children(const call_tree *tree)
{
    struct children children = {allocate(tree->count, sizeof(uint32_t)),
                                allocate(tree->count, sizeof(uint32_t))};
    for (size_t id = tree->count; id-- > 1;) {
        children.next[id] = children.first[tree->items[id].parent];
        children.first[tree->items[id].parent] = (uint32_t)id;
    }
    return children;
}

void children_free(struct children *children)
{
    free(children->first);
    free(children->next);
}

/* A depth-first walk that knows which routines and edges are open, so that recursion counts once.
 */
struct open_call {
    struct costs total; /* So far. */
    uint32_t edge;      /* Plus 1. */
};

struct absorption {
    struct call_graph *graph;
    const call_tree *tree;
    const bool *left_out;
    ARRAY(struct open_call) path;
    ARRAY(uint32_t) open_routines, open_edges;
};

static void open_node(struct absorption *walk, uint32_t id)
{
    const struct call_node *node = &walk->tree->items[id];
    struct open_call *call = array_push(&walk->path);
    call->total = node->own;
    if (node->routine == NO_ROUTINE)
        return;
    array_extend(&walk->open_routines, node->routine + 1)[node->routine]++;
    if (node->caller == NO_ROUTINE)
        return;
    struct call_edge *edge =
        call_edge_between(walk->graph, node->caller, node->routine, node->site);
    call->edge = (uint32_t)(edge - walk->graph->edges.items) + 1;
    array_extend(&walk->open_edges, call->edge)[call->edge - 1]++;
}

/* Under recursion, only the outermost call adds to a total. */
static void close_node(struct absorption *walk, uint32_t id)
{
    const struct call_node *node = &walk->tree->items[id];
    const struct open_call *call = &walk->path.items[--walk->path.count];
    if (walk->path.count > 0)
        costs_add(&walk->path.items[walk->path.count - 1].total, &call->total);
    if (node->routine == NO_ROUTINE)
        return;
    bool counts = !walk->left_out || !walk->left_out[id];
    struct routine *routine = &walk->graph->routines.items[node->routine];
    if (--walk->open_routines.items[node->routine] == 0 && counts)
        costs_add(&routine->total, &call->total);
    if (counts) {
        routine->calls += node->calls;
        costs_add(&routine->own, &node->own);
    }
    if (!call->edge)
        return;
    struct call_edge *edge = &walk->graph->edges.items[call->edge - 1];
    if (--walk->open_edges.items[call->edge - 1] == 0 && counts)
        costs_add(&edge->total, &call->total);
    edge->calls += counts ? node->calls : 0;
}

void call_graph_absorb(struct call_graph *graph, const call_tree *tree, const bool *left_out)
{
    struct absorption walk = {graph, tree, .left_out = left_out};
    array_extend(&walk.open_routines, 0);
    array_extend(&walk.open_edges, 0);
    struct children children = list_children(tree);
    for (uint32_t id = children.first[0]; id != 0;) {
        open_node(&walk, id);
        if (children.first[id]) {
            id = children.first[id];
            continue;
        }
        for (; id != 0 && !children.next[id]; id = tree->items[id].parent)
            close_node(&walk, id);
        if (id != 0)
            close_node(&walk, id);
        id = children.next[id];
    }
    children_free(&children);
    free(walk.path.items);
    free(walk.open_routines.items);
    free(walk.open_edges.items);
}

call_tree merge_call_sites(const call_tree *tree)
{
    call_tree merged = {0};
    struct interner keys = {0};
    uint32_t *ids = allocate(tree->count, sizeof *ids);
    for (size_t id = 0; id < tree->count; id++) {
        const struct call_node *node = &tree->items[id];
        uint32_t key[] = {id ? ids[node->parent] : UINT32_MAX, node->routine};
        bool is_new;
        ids[id] = intern(&keys, key, sizeof key, &is_new);
        struct call_node *sum = &array_extend(&merged, ids[id] + 1)[ids[id]];
        if (is_new) {
            *sum = *node;
            sum->parent = id ? key[0] : 0;
        } else {
            sum->calls += node->calls;
            costs_add(&sum->own, &node->own);
        }
    }
    interner_free(&keys);
    free(ids);
    return merged;
}

void call_graph_free(struct call_graph *graph)
{
    free(graph->routines.items);
    free(graph->edges.items);
    free(graph->tree.items);
    interner_free(&graph->routine_keys);
    interner_free(&graph->edge_keys);
}
