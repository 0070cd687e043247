/* The edge profile that a path profile adds up to, and what it alone can tell about paths, after
 * Ball, Mataga and Sagiv. */
#ifndef BOUGH_GRAPH_FLOW_H
#define BOUGH_GRAPH_FLOW_H

#include "graph/path_profile.h"

struct flow {
    const struct cfg *cfg;
    uint64_t *edges;
    uint64_t *blocks, *starts; /* By block: the paths through it, and those that begin there. */
    uint64_t total;
};

struct flow flow_of(const struct cfg *cfg, const struct path_profile *profile);
void flow_free(struct flow *flow);

/* The least and the most that a path can have run, over all path profiles with these edges. */
struct flow_bounds {
    uint64_t definite, potential;
};

struct flow_bounds flow_bounds(const struct flow *flow, struct trail path);

/* Follows the most frequent edges from the most frequent start; of equals, the first. `edges` has
 * room for one from each block. The flow must not be empty. */
struct trail flow_greedy_path(const struct flow *flow, uint32_t *edges);
/* The largest potential flow of any other path, whether it ran or not. */
uint64_t flow_rival_potential(const struct flow *flow, struct trail path);

#endif
