/* A plan's superblocks as copies of blocks. */
#ifndef BOUGH_GRAPH_SUPERBLOCKS_COPIES_H
#define BOUGH_GRAPH_SUPERBLOCKS_COPIES_H

#include "graph/copy_graph.h"
#include "graph/superblocks/plan.h"

/* `layouts` says, by block, how often to lay out the chains that it heads: 0 for not at all, and
 * more than 1 to unroll those that loop. The ways' counts come from replaying the profile. */
struct copy_graph copy_superblocks(const struct plan *plan, const struct path_profile *profile,
                                   const uint8_t *layouts);

/* By block: the iterations that the looping chain which it heads ran to their end, one right after
 * another. Free it. */
uint64_t *count_steady_iterations(const struct plan *plan, const struct path_profile *profile);

#endif
