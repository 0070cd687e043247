/* Costs by calling context, and their sums by function and by pair of caller and callee. */
#ifndef BOUGH_ANALYSIS_PROFILE_CALL_GRAPH_H
#define BOUGH_ANALYSIS_PROFILE_CALL_GRAPH_H

#include "analysis/profile/costs.h"
#include "analysis/subject.h"

#define NO_ROUTINE UINT32_MAX

/* A function, or all that was inlined of one into a module. */
struct routine {
    const char *name;
    uint32_t site; /* One of the function's; for inlined code, one of a function that holds it. */
    bool is_inlined;
    uint64_t calls;
    struct costs own, total; /* The second counts each instruction once, however it recurs. */
};

struct call_edge {
    uint32_t caller, callee;
    uint32_t site; /* NO_SITE unless edges go by site. */
    uint64_t calls;
    struct costs total;
};

/* The first is the root, and parents come before their children. */
struct call_node {
    uint32_t parent;
    uint32_t routine; /* NO_ROUTINE for the root, and for calls too small to be kept apart. */
    uint32_t caller;  /* A routine: the parent's, but after a long chain of tail calls. */
    uint32_t site;
    uint64_t calls;
    struct costs own;
};

typedef ARRAY(struct call_node) call_tree;

struct call_graph {
    bool has_edges_by_site;
    ARRAY(struct routine) routines;
    ARRAY(struct call_edge) edges;
    call_tree tree;
    struct interner routine_keys, edge_keys;
};

uint32_t routine_of_function(struct call_graph *graph, const struct subject *subject,
                             uint32_t function);
/* `name` must last as long as the graph. */
uint32_t inlined_routine(struct call_graph *graph, const struct subject *subject, const char *name,
                         uint32_t site);
struct call_edge *call_edge_between(struct call_graph *graph, uint32_t caller, uint32_t callee,
                                    uint32_t site);

/* Adds a tree's nodes to the routines and edges; but not those marked in `left_out`, if given. */
void call_graph_absorb(struct call_graph *graph, const call_tree *tree, const bool *left_out);
void call_graph_free(struct call_graph *graph);

/* By node: its own costs and its descendants'. Free them. */
struct costs *subtree_costs(const call_tree *tree);

/* A node's children, in order, are first[node], next[first[node]] and so on, until a 0. */
struct children {
    uint32_t *first, *next;
};

struct children list_children(const call_tree *tree);
void children_free(struct children *children);

/* The tree with calls of one routine from one place merged, whatever their sites. Free `items`. */
call_tree merge_call_sites(const call_tree *tree);

#endif
