#include "trace/graph.h"

static void get_steps(struct cursor *in, struct graph *graph, const struct catalog *catalog,
                      struct edge *edge, uint64_t *last_site)
{
    uint64_t instructions = 0;
    for (uint32_t i = 0; i < edge->step_count; i++) {
        uint64_t head = get_number(in);
        *last_site += unzigzag(head >> STEP_FLAG_BITS);
        if (!cursor_require(in, *last_site < catalog->sites.count))
            return;
        const struct bough_site *site = &catalog->sites.items[*last_site];
        struct step *step = array_push(&graph->steps);
        step->event = bough_event((uint32_t)*last_site, head & STEP_TAKEN || site_is_mark(site));
        step->distance = (uint32_t)get_number_below(in, 1ull << 32);
        step->target = head & STEP_HAS_TARGET ? site->pc + unzigzag(get_number(in)) : site->target;
        instructions += step->distance;
    }
    edge->trailing = (uint32_t)get_number_below(in, 1ull << 32);
    cursor_require(in, instructions + edge->trailing <= UINT32_MAX);
}

static uint32_t add_node(struct graph *graph, uint32_t number)
{
    return number < NEAR_NODES
               ? number
               : NEAR_NODES + intern(&graph->far_nodes, &number, sizeof number, NULL);
}

uint32_t graph_node(const struct graph *graph, uint32_t number)
{
    if (number < NEAR_NODES)
        return number;
    /* The one past the last stands for all that have no edge. */
    return NEAR_NODES + MIN(interner_find(&graph->far_nodes, &number, sizeof number),
                            interner_count(&graph->far_nodes));
}

void get_edges(struct cursor *in, struct graph *graph, const struct catalog *catalog)
{
    uint64_t last_node = 0, last_site = 0;
    while (cursor_has_more(in) && cursor_require(in, graph->edges.count < MAX_EDGES)) {
        uint64_t from = last_node + unzigzag(get_number(in));
        last_node = from + unzigzag(get_number(in));
        cursor_require(in, from < graph->node_count && last_node < graph->node_count);
        struct edge edge = {add_node(graph, (uint32_t)from), add_node(graph, (uint32_t)last_node),
                            (uint32_t)graph->steps.count,
                            (uint32_t)get_number_below(in, MAX_EDGE_STEPS + 1), 0};
        get_steps(in, graph, catalog, &edge, &last_site);
        *array_push(&graph->edges) = edge;
    }
}

void graph_free(struct graph *graph)
{
    interner_free(&graph->far_nodes);
    free(graph->edges.items);
    free(graph->steps.items);
}

/* Fills hop `index`, whose events start at `first_event`. Returns how many it has. */
static uint32_t lay_hop(struct route *route, const struct graph *graph,
                        const struct catalog *catalog, const struct edge *edge, size_t index,
                        uint32_t first_event)
{
    uint32_t next = first_event, instructions = 0, distance = 0;
    for (uint32_t i = 0; i < edge->step_count; i++) {
        const struct step *step = &graph->steps.items[edge->first_step + i];
        instructions += step->distance;
        distance += step->distance;
        if (!facts_include(route->facts, &catalog->sites.items[bough_event_site(step->event)]))
            continue;
        if (route->tails) {
            route->targets[next] = step->target;
            route->distances[next] = distance;
        }
        route->events[next++] = route->facts & STEP_NUMBERS ? edge->first_step + i : step->event;
        distance = 0;
    }
    if (route->tails)
        route->tails[index] = distance + edge->trailing;
    route->hops[index] = (struct hop){
        route->first_hop[edge->to] * (uint32_t)sizeof(struct hop),
        first_event,
        (uint64_t)(instructions + edge->trailing) << HOP_EVENT_BITS | (next - first_event),
    };
    return next - first_event;
}

struct route *route_build(const struct graph *graph, const struct catalog *catalog, unsigned facts)
{
    struct route *route = allocate(1, sizeof *route);
    size_t hop_room = graph->edges.count + LONG_CODE;
    size_t event_room = graph->steps.count + MAX_EDGE_STEPS;
    uint32_t node_count = MIN(graph->node_count, NEAR_NODES) + interner_count(&graph->far_nodes);
    route->hop_count = graph->edges.count;
    route->facts = facts;
    route->first_hop = allocate(node_count + 1, sizeof *route->first_hop);
    route->hops = allocate(hop_room, sizeof *route->hops);
    route->events = allocate(event_room, sizeof *route->events);
    if (facts & (BOUGH_TARGETS | BOUGH_INSTRUCTIONS)) {
        route->targets = allocate(event_room, sizeof *route->targets);
        route->distances = allocate(event_room, sizeof *route->distances);
        route->tails = allocate(hop_room, sizeof *route->tails);
    }

    for (size_t i = 0; i < graph->edges.count; i++)
        route->first_hop[graph->edges.items[i].from + 1]++;
    for (uint32_t node = 0; node < node_count; node++)
        route->first_hop[node + 1] += route->first_hop[node];

    uint32_t *laid = allocate(node_count, sizeof *laid), event_count = 0;
    for (size_t i = 0; i < graph->edges.count; i++) {
        const struct edge *edge = &graph->edges.items[i];
        size_t index = route->first_hop[edge->from] + laid[edge->from]++;
        event_count += lay_hop(route, graph, catalog, edge, index, event_count);
    }
    free(laid);
    return route;
}

void route_free(struct route *route)
{
    if (!route)
        return;
    free(route->first_hop);
    free(route->hops);
    free(route->events);
    free(route->targets);
    free(route->distances);
    free(route->tails);
    free(route);
}
