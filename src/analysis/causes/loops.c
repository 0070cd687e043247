/* Steensgaard's loop forest, which copes with the irreducible flow that optimisers leave: a loop is
 * a strongly connected component, and its inner loops are those that remain when the edges to its
 * entries are cut. Each round of Tarjan's algorithm finds one more level, of every loop at once. */
#include "analysis/causes/flow_graph.h"

enum { DEEPEST_NESTING = 32 };

struct visit {
    uint32_t order, lowest; /* `order` counts from 1; 0 is unvisited. */
    uint8_t edges_done;
    bool on_stack, is_entry;
};

struct search {
    struct flow_graph *graph;
    struct visit *visits;
    uint32_t *path, *stack; /* The depth-first path, and Tarjan's stack. */
    uint32_t *region;       /* By node: its loop when the round began. */
    size_t path_length, stack_length;
    uint32_t visited;
};

static uint32_t live_edge(const struct search *search, uint32_t node, int edge)
{
    uint32_t next = search->graph->nodes.items[node].next[edge];
    if (next == NO_NODE || search->region[next] != search->region[node] ||
        search->visits[next].is_entry)
        return NO_NODE;
    return next;
}

static void enter(struct search *search, uint32_t node)
{
    struct visit *visit = &search->visits[node];
    visit->order = visit->lowest = ++search->visited;
    visit->on_stack = true;
    search->path[search->path_length++] = search->stack[search->stack_length++] = node;
}

static void close_component(struct search *search, uint32_t root)
{
    struct flow_graph *graph = search->graph;
    bool is_loop =
        search->stack[search->stack_length - 1] != root || live_edge(search, root, true) == root;
    if (is_loop)
        array_push(&graph->loops)->parent = search->region[root];
    for (uint32_t node = NO_NODE; node != root;) {
        node = search->stack[--search->stack_length];
        search->visits[node].on_stack = false;
        if (is_loop)
            graph->nodes.items[node].loop = (uint32_t)graph->loops.count - 1;
    }
}

static void explore(struct search *search, uint32_t start)
{
    enter(search, start);
    while (search->path_length > 0) {
        uint32_t node = search->path[search->path_length - 1];
        struct visit *visit = &search->visits[node];
        if (visit->edges_done < 2) {
            uint32_t next = live_edge(search, node, visit->edges_done++);
            if (next != NO_NODE && search->visits[next].order == 0)
                enter(search, next);
            else if (next != NO_NODE && search->visits[next].on_stack)
                visit->lowest = MIN(visit->lowest, search->visits[next].order);
            continue;
        }
        if (--search->path_length > 0) {
            struct visit *parent = &search->visits[search->path[search->path_length - 1]];
            parent->lowest = MIN(parent->lowest, visit->lowest);
        }
        if (visit->lowest == visit->order)
            close_component(search, node);
    }
}

static void mark_entries(struct search *search, size_t first_new_loop)
{
    const struct flow_node *nodes = search->graph->nodes.items;
    size_t count = search->graph->nodes.count;
    bool *has_entry = allocate(search->graph->loops.count, sizeof *has_entry);
    for (size_t i = 0; i < 2 * count; i++) {
        uint32_t next = nodes[i / 2].next[i % 2];
        if (next != NO_NODE && nodes[next].loop >= first_new_loop &&
            nodes[next].loop != nodes[i / 2].loop)
            has_entry[nodes[next].loop] = search->visits[next].is_entry = true;
    }
    /* No edge shows the way into a loop that begins a function. */
    for (size_t i = 0; i < count; i++)
        if (nodes[i].loop >= first_new_loop && !has_entry[nodes[i].loop])
            has_entry[nodes[i].loop] = search->visits[i].is_entry = true;
    free(has_entry);
}

void find_loops(struct flow_graph *graph)
{
    size_t count = graph->nodes.count;
    struct search search = {
        graph, allocate(count, sizeof *search.visits), allocate(count, sizeof *search.path),
        allocate(count, sizeof *search.stack), .region = allocate(count, sizeof *search.region)};
    array_extend(&graph->loops, 1);
    size_t first_unsearched = 0;
    for (int depth = 0; depth < DEEPEST_NESTING && first_unsearched < graph->loops.count; depth++) {
        size_t first_new_loop = graph->loops.count;
        for (size_t i = 0; i < count; i++) {
            search.region[i] = graph->nodes.items[i].loop;
            search.visits[i] = (struct visit){.is_entry = search.visits[i].is_entry};
        }
        search.visited = 0;
        for (uint32_t i = 0; i < count; i++)
            if (search.region[i] >= first_unsearched && search.visits[i].order == 0)
                explore(&search, i);
        mark_entries(&search, first_new_loop);
        first_unsearched = first_new_loop;
    }
    free(search.visits);
    free(search.path);
    free(search.stack);
    free(search.region);
}
