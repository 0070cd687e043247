/* Choosing chains that share no block. */
#include "graph/superblocks/chains.h"

static int by_falling_count(const void *left, const void *right, void *counts)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    uint64_t x = ((const uint64_t *)counts)[a], y = ((const uint64_t *)counts)[b];
    return x != y ? (x < y) - (x > y) : (a > b) - (a < b);
}

static uint32_t *rank(uint64_t *counts, size_t count)
{
    uint32_t *ranking = allocate(count, sizeof *ranking);
    for (uint32_t i = 0; i < count; i++)
        ranking[i] = i;
    qsort_r(ranking, count, sizeof *ranking, by_falling_count, counts);
    return ranking;
}

struct trail piece_at(const struct cfg *cfg, struct trail path, uint32_t first)
{
    uint32_t end = first + 1;
    while (end < path.length && !cfg->blocks.items[trail_block(cfg, path, end)].is_loop_head)
        end++;
    return (struct trail){path.edges + first, end - first};
}

struct pieces pieces_of(const struct cfg *cfg, const struct path_profile *profile)
{
    struct pieces pieces = {0};
    for (uint32_t id = 0; id < profile->paths.count; id++) {
        struct trail path = path_trail(profile, id), piece;
        for (uint32_t first = 0; first < path.length; first += piece.length) {
            piece = piece_at(cfg, path, first);
            uint32_t index =
                intern(&pieces.trails, piece.edges, piece.length * sizeof *piece.edges, NULL);
            array_extend(&pieces.counts, index + 1)[index] += profile->paths.items[id].count;
        }
    }
    pieces.ranking = rank(pieces.counts.items, pieces.counts.count);
    return pieces;
}

void pieces_free(struct pieces *pieces)
{
    interner_free(&pieces->trails);
    free(pieces->counts.items);
    free(pieces->ranking);
}

struct trail piece_trail(const struct pieces *pieces, uint32_t piece)
{
    return (struct trail){interner_key(&pieces->trails, piece),
                          (uint32_t)(interner_key_size(&pieces->trails, piece) / sizeof(uint32_t))};
}

uint32_t add_chain(struct plan *plan, struct trail trail)
{
    size_t first = plan->steps.count;
    array_extend(&plan->steps, first + trail.length);
    memcpy(plan->steps.items + first, trail.edges, trail.length * sizeof *trail.edges);
    uint32_t head = trail_block(plan->cfg, trail, 0), id = (uint32_t)plan->chains.count;
    *array_push(&plan->chains) = (struct chain){
        (uint32_t)first, trail.length, head,
        plan->cfg->edges.items[trail.edges[trail.length - 1]].to == head, .group = NO_CHAIN};
    plan->chain_at[head] = id;
    return id;
}

/* Makes a chain of the blocks that these edges leave. The last edge counts only if it closes a
 * loop. One block alone stays free for another chain. */
static void claim(struct plan *plan, struct trail trail, bool *used)
{
    const struct cfg *cfg = plan->cfg;
    bool loops = cfg->edges.items[trail.edges[trail.length - 1]].to == trail_block(cfg, trail, 0);
    if (trail.length == 1 && !loops)
        return;
    for (uint32_t i = 0; i < trail.length; i++)
        used[trail_block(cfg, trail, i)] = true;
    add_chain(plan, (struct trail){trail.edges, trail.length - !loops});
}

void choose_by_paths(struct plan *plan, const struct pieces *pieces)
{
    bool *used = allocate(plan->cfg->blocks.count, sizeof *used);
    for (size_t i = 0; i < pieces->counts.count; i++) {
        if (pieces->counts.items[pieces->ranking[i]] < LEAST_CHAIN_RUNS)
            break;
        struct trail piece = piece_trail(pieces, pieces->ranking[i]);
        for (uint32_t first = 0, end = 0; first < piece.length; first = ++end) {
            while (end < piece.length && !used[trail_block(plan->cfg, piece, end)])
                end++;
            if (end > first)
                claim(plan, (struct trail){piece.edges + first, end - first}, used);
        }
    }
    free(used);
}

/* By block: its most frequent edges. */
struct favourites {
    uint32_t in, out;
};

static struct favourites *find_favourites(const struct flow *flow)
{
    const struct cfg *cfg = flow->cfg;
    struct favourites *best = allocate(cfg->blocks.count, sizeof *best);
    for (size_t i = 0; i < cfg->blocks.count; i++)
        best[i] = (struct favourites){NO_EDGE, NO_EDGE};
    for (uint32_t i = 0; i < cfg->edges.count; i++) {
        const struct cfg_edge *edge = &cfg->edges.items[i];
        uint32_t *ends[] = {&best[edge->from].out,
                            edge->to == CFG_EXIT ? NULL : &best[edge->to].in};
        for (size_t k = 0; k < COUNT_OF(ends); k++)
            if (ends[k] && (*ends[k] == NO_EDGE || flow->edges[i] > flow->edges[*ends[k]]))
                *ends[k] = i;
    }
    return best;
}

static bool binds(const struct flow *flow, const struct favourites *best, uint32_t id)
{
    if (id == NO_EDGE || flow->edges[id] < LEAST_CHAIN_RUNS)
        return false;
    const struct cfg_edge *edge = &flow->cfg->edges.items[id];
    return edge->to != CFG_EXIT && !flow->cfg->blocks.items[edge->to].is_loop_head &&
           best[edge->from].out == id && best[edge->to].in == id;
}

/* Edges that are the favourite of both their ends form disjoint chains, so the order of the seeds
 * does not matter. */
void choose_by_edges(struct plan *plan, const struct flow *flow)
{
    const struct cfg *cfg = plan->cfg;
    struct favourites *best = find_favourites(flow);
    bool *used = allocate(cfg->blocks.count, sizeof *used);
    uint32_t *edges = allocate(cfg->blocks.count, sizeof *edges);
    for (uint32_t head = 0; head < cfg->blocks.count; head++) {
        if (flow->blocks[head] < LEAST_CHAIN_RUNS || binds(flow, best, best[head].in))
            continue;
        uint32_t length = 1;
        for (edges[0] = best[head].out; binds(flow, best, edges[length - 1]); length++)
            edges[length] = best[cfg->edges.items[edges[length - 1]].to].out;
        claim(plan, (struct trail){edges, length}, used);
    }
    free(edges);
    free(used);
    free(best);
}
