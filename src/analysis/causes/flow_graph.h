/* The control flow that a run took within its functions, from the site table and its counts, and
 * the loops in it. Indirect jumps are dead ends, so a loop around a switch is not found. */
#ifndef BOUGH_ANALYSIS_CAUSES_FLOW_GRAPH_H
#define BOUGH_ANALYSIS_CAUSES_FLOW_GRAPH_H

#include "base/memory.h"

#include <bough/trace.h>

#define NO_NODE UINT32_MAX

/* A branch, or an address that one leads to. */
struct flow_node {
    uint64_t address;
    uint32_t site;    /* NO_NODE if no branch stands here. */
    uint32_t next[2]; /* Not taken, and taken; NO_NODE if never. */
    uint32_t loop;    /* The innermost, counting from 1; 0 if none. */
};

struct flow_loop {
    uint32_t parent, exits;
};

struct flow_graph {
    ARRAY(struct flow_node) nodes; /* By address. */
    ARRAY(struct flow_loop) loops; /* Entry 0 stands for no loop. */
};

void flow_graph_build(struct flow_graph *graph, const struct bough_site *sites,
                      const struct bough_counts *counts, uint32_t site_count);
void flow_graph_free(struct flow_graph *graph);

struct loop_exit {
    bool exists, when_taken;
    bool has_rivals; /* Its loop can be left by another branch too. */
};

/* Whether one way of a conditional branch leaves its innermost loop. */
struct loop_exit flow_graph_exit(const struct flow_graph *graph, const struct bough_site *site);
/* Where a conditional branch leads, past any jumps that stand right there. */
uint64_t flow_graph_destination(const struct flow_graph *graph, const struct bough_site *sites,
                                const struct bough_site *site, bool taken);

/* Fills in `loop` and `loops`, but for the exits. */
void find_loops(struct flow_graph *graph);

#endif
