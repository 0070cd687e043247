/* A trace's graph as it was read, and laid out again for quick walking. */
#ifndef BOUGH_TRACE_GRAPH_H
#define BOUGH_TRACE_GRAPH_H

#include "trace/catalog.h"
#include "trace/layout.h"
#include "trace/wire.h"

struct edge {
    uint32_t from, to;
    uint32_t first_step, step_count;
    uint32_t trailing;
};

struct graph {
    uint32_t node_count;
    ARRAY(struct edge) edges;
    ARRAY(struct step) steps;
};

/* An edge, with only the events that a pass wants. A node's hops stand together, by code. */
struct hop {
    uint32_t successors; /* The first hop of the node that this one leads to. */
    uint32_t successor_count : 24, event_count : 8;
    uint32_t first_event;
    uint32_t instructions;
};

/* The event arrays are padded, so that `width` entries can be copied from any first_event. */
struct route {
    unsigned facts;
    unsigned width;
    uint32_t *first_hop; /* By node, and one more for the end. */
    struct hop *hops;
    uint32_t *events;
    uint64_t *targets; /* With BOUGH_TARGETS or BOUGH_INSTRUCTIONS, as are these: */
    uint32_t *distances;
    uint32_t *tails; /* By hop: its instructions after its last event. */
};

void get_edges(struct cursor *in, struct graph *graph, const struct catalog *catalog);
void graph_free(struct graph *graph);

struct route *route_build(const struct graph *graph, const struct catalog *catalog, unsigned facts);
void route_free(struct route *route);

#endif
