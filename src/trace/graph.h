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

/* Nodes from NEAR_NODES up are numbered afresh, so that a file pays for those that it claims. */
enum { NEAR_NODES = 1 << 21 };

struct graph {
    uint32_t node_count; /* As the file numbers them. */
    struct interner far_nodes;
    ARRAY(struct edge) edges;
    ARRAY(struct step) steps;
};

/* An edge, with only the events that a pass wants. A node's hops stand together, by code. */
struct hop {
    uint32_t successors; /* The byte offset of the first hop of the node that this one leads to. */
    uint32_t first_event;
    uint64_t counts; /* Instructions above HOP_EVENT_BITS and events below, to add in one go. */
};

enum { HOP_EVENT_BITS = 16 };
/* Beside the facts of a route: its events are the numbers of their steps. */
enum { STEP_NUMBERS = BOUGH_MARKS << 1 };

/* All its arrays are padded. So MAX_EDGE_STEPS entries can be copied from any hop's first event,
 * and a wrong short code leads to some hop, whose instructions then fail the chunk's sum. */
struct route {
    unsigned facts;
    size_t hop_count;
    uint32_t *first_hop; /* By node, and one more for the end. */
    struct hop *hops;
    uint32_t *events;
    /* The rest come with BOUGH_TARGETS or BOUGH_INSTRUCTIONS. */
    uint64_t *targets;
    uint32_t *distances;
    uint32_t *tails; /* By hop: its instructions after its last event. */
};

void get_edges(struct cursor *in, struct graph *graph, const struct catalog *catalog);
/* A node as the edges know it, from its number in the file. */
uint32_t graph_node(const struct graph *graph, uint32_t number);
void graph_free(struct graph *graph);

struct route *route_build(const struct graph *graph, const struct catalog *catalog, unsigned facts);
void route_free(struct route *route);

#endif
