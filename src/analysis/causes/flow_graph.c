#include "analysis/causes/flow_graph.h"

#include "trace/catalog.h"

enum { MOST_JUMPS_FOLLOWED = 4 };

static int by_address(const void *left, const void *right)
{
    const struct flow_node *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->site > b->site) - (a->site < b->site);
}

static uint32_t node_at(const struct flow_graph *graph, uint64_t address)
{
    size_t low = 0, high = graph->nodes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (graph->nodes.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < graph->nodes.count && graph->nodes.items[low].address == address ? (uint32_t)low
                                                                                  : NO_NODE;
}

static bool jumps_directly(const struct bough_site *site)
{
    return site->kind == BOUGH_JUMP && site->target && !(site->flags & BOUGH_INDIRECT);
}

static void add_nodes(struct flow_graph *graph, const struct bough_site *sites,
                      const struct bough_counts *counts, uint32_t site_count)
{
    for (uint32_t id = 0; id < site_count; id++) {
        /* Control comes back from a call, so it is no more than a place on the way. */
        if (!counts[id].executed || site_is_mark(&sites[id]) || sites[id].kind == BOUGH_CALL)
            continue;
        *array_push(&graph->nodes) = (struct flow_node){.address = sites[id].pc, .site = id};
        if (counts[id].taken && jumps_directly(&sites[id]))
            *array_push(&graph->nodes) =
                (struct flow_node){.address = sites[id].target, .site = NO_NODE};
    }
    struct flow_node *nodes = graph->nodes.items;
    if (!nodes)
        return;
    qsort(nodes, graph->nodes.count, sizeof *nodes, by_address);
    size_t kept = 0;
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (kept == 0 || nodes[i].address != nodes[kept - 1].address)
            nodes[kept++] = nodes[i];
    graph->nodes.count = kept;
}

static bool leaves_loop(const struct flow_graph *graph, const struct flow_node *node, bool taken)
{
    if (node->loop == 0 || node->next[taken] == NO_NODE)
        return false;
    uint32_t loop = graph->nodes.items[node->next[taken]].loop;
    while (loop > node->loop) /* Inner loops are numbered after outer ones. */
        loop = graph->loops.items[loop].parent;
    return loop != node->loop;
}

void flow_graph_build(struct flow_graph *graph, const struct bough_site *sites,
                      const struct bough_counts *counts, uint32_t site_count)
{
    *graph = (struct flow_graph){0};
    add_nodes(graph, sites, counts, site_count);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        struct flow_node *node = &graph->nodes.items[i];
        uint32_t id = node->site;
        bool falls = id == NO_NODE || counts[id].executed > counts[id].taken;
        bool jumps = id != NO_NODE && counts[id].taken && jumps_directly(&sites[id]);
        node->next[false] = falls && i + 1 < graph->nodes.count ? i + 1 : NO_NODE;
        node->next[true] = jumps ? node_at(graph, sites[id].target) : NO_NODE;
    }
    find_loops(graph);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct flow_node *node = &graph->nodes.items[i];
        graph->loops.items[node->loop].exits +=
            leaves_loop(graph, node, false) || leaves_loop(graph, node, true);
    }
}

void flow_graph_free(struct flow_graph *graph)
{
    free(graph->nodes.items);
    free(graph->loops.items);
}

struct loop_exit flow_graph_exit(const struct flow_graph *graph, const struct bough_site *site)
{
    uint32_t index = node_at(graph, site->pc);
    if (index == NO_NODE)
        return (struct loop_exit){0};
    const struct flow_node *node = &graph->nodes.items[index];
    bool when_taken = leaves_loop(graph, node, true);
    return (struct loop_exit){when_taken || leaves_loop(graph, node, false), when_taken,
                              graph->loops.items[node->loop].exits > 1};
}

uint64_t flow_graph_destination(const struct flow_graph *graph, const struct bough_site *sites,
                                const struct bough_site *site, bool taken)
{
    uint64_t address = taken ? site->target : site->pc + site->length;
    for (int i = 0; i < MOST_JUMPS_FOLLOWED; i++) {
        uint32_t index = node_at(graph, address);
        uint32_t id = index == NO_NODE ? NO_NODE : graph->nodes.items[index].site;
        if (id == NO_NODE || site_is_conditional(&sites[id]) || !jumps_directly(&sites[id]))
            break;
        address = sites[id].target;
    }
    return address;
}
