/* One function's control-flow graph. It knows nothing of traces or addresses. */
#ifndef BOUGH_GRAPH_CFG_H
#define BOUGH_GRAPH_CFG_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* Where returns and tail calls lead. */
#define CFG_EXIT UINT32_MAX
#define NO_EDGE UINT32_MAX

struct cfg_block {
    uint32_t first_edge, edge_count;
    uint32_t predecessors;
    uint32_t size; /* In instructions; 0 if unknown. */
    bool is_loop_head;
};

struct cfg_edge {
    uint32_t from, to;
    bool is_back;
};

/* A zeroed graph is empty. Block 0 is the entry. */
struct cfg {
    ARRAY(struct cfg_block) blocks;
    ARRAY(struct cfg_edge) edges;
    uint32_t *postorder; /* Each block after all that it leads to, back edges aside. */
};

/* Add a block, then its edges, and so on; then finish. An edge that the block has already is not
 * added again. Returns the edge. */
void cfg_add_block(struct cfg *cfg, uint32_t size);
uint32_t cfg_add_edge(struct cfg *cfg, uint32_t to);
/* Finds the back edges, by depth-first search in the order of the edges. */
void cfg_finish(struct cfg *cfg);
void cfg_free(struct cfg *cfg);

uint32_t cfg_find_edge(const struct cfg *cfg, uint32_t from, uint32_t to);
/* How many acyclic paths the graph allows. May be infinity. */
double cfg_possible_paths(const struct cfg *cfg);
/* By block: whether it is in the loop of this head. Free it. */
bool *cfg_loop_body(const struct cfg *cfg, uint32_t head);

static inline bool edge_ends_path(const struct cfg_edge *edge)
{
    return edge->is_back || edge->to == CFG_EXIT;
}

#endif
