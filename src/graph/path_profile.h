/* How often each of a function's acyclic paths ran, after Ball and Larus. A path starts at the
 * entry or at a loop head, and ends with a back edge or an exit. Calls do not end it. */
#ifndef BOUGH_GRAPH_PATH_PROFILE_H
#define BOUGH_GRAPH_PATH_PROFILE_H

#include "graph/cfg.h"

#define NO_PATH UINT32_MAX

/* A path, or a part of one, as its edges: one out of each of its blocks. */
struct trail {
    const uint32_t *edges;
    uint32_t length;
};

struct path {
    uint32_t first_step, length;
    uint64_t count;
};

/* One path right after another in the same call. `before` is NO_PATH for a call's first path. */
struct succession {
    uint32_t before, after;
    uint64_t count;
};

/* A zeroed profile is empty. */
struct path_profile {
    ARRAY(struct path) paths;
    ARRAY(uint32_t) steps;
    ARRAY(struct succession) successions; /* Only superblocks need these. */
};

/* Returns the new path's id. Its count is 0. */
uint32_t path_profile_add(struct path_profile *profile, struct trail trail);
/* Fills an empty profile from the blocks that calls ran through, each call ended by CFG_EXIT. A
 * path that takes an edge which the graph lacks is dropped. */
void path_profile_from_blocks(struct path_profile *profile, const struct cfg *cfg,
                              const uint32_t *blocks, size_t count);
void path_profile_free(struct path_profile *profile);

static inline struct trail path_trail(const struct path_profile *profile, uint32_t path)
{
    const struct path *entry = &profile->paths.items[path];
    return (struct trail){profile->steps.items + entry->first_step, entry->length};
}

static inline uint32_t trail_block(const struct cfg *cfg, struct trail trail, uint32_t index)
{
    return cfg->edges.items[trail.edges[index]].from;
}

static inline bool trails_equal(struct trail a, struct trail b)
{
    return a.length == b.length && memcmp(a.edges, b.edges, a.length * sizeof *a.edges) == 0;
}

#endif
