/* The steps of plan_superblocks. */
#ifndef BOUGH_GRAPH_SUPERBLOCKS_CHAINS_H
#define BOUGH_GRAPH_SUPERBLOCKS_CHAINS_H

#include "base/interner.h"
#include "graph/superblocks/plan.h"

/* Paths cut before each loop head, so that a loop's first iteration counts with the others. */
struct pieces {
    struct interner trails;
    ARRAY(uint64_t) counts;
    uint32_t *ranking; /* Hottest first. */
};

struct pieces pieces_of(const struct cfg *cfg, const struct path_profile *profile);
void pieces_free(struct pieces *pieces);
struct trail piece_trail(const struct pieces *pieces, uint32_t piece);
/* The piece of a path that begins at its block number `first`. */
struct trail piece_at(const struct cfg *cfg, struct trail path, uint32_t first);

uint32_t add_chain(struct plan *plan, struct trail trail);
void choose_by_edges(struct plan *plan, const struct flow *flow);
void choose_by_paths(struct plan *plan, const struct pieces *pieces);
/* `barred`, by block, names loop heads to leave alone. May be NULL. */
void link_loops(struct plan *plan, const struct path_profile *profile, const struct pieces *pieces,
                const bool *barred);

#endif
