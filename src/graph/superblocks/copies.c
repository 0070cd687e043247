#include "graph/superblocks/copies.h"

/* A copy's state. All zeros is the original code. */
union place {
    uint64_t state;
    struct {
        uint64_t chain_plus_one : 28, position : 28, lap : 8;
    };
};

struct copier {
    const struct plan *plan;
    const uint8_t *layouts;
};

static uint64_t enter(const struct copier *copier, uint32_t block, bool by_back_edge)
{
    uint32_t chain =
        copier->layouts[block] ? plan_entered(copier->plan, block, by_back_edge) : NO_CHAIN;
    return chain == NO_CHAIN ? 0 : (union place){.chain_plus_one = chain + 1}.state;
}

static uint64_t step(void *context, uint64_t state, uint32_t id)
{
    const struct copier *copier = context;
    const struct plan *plan = copier->plan;
    const struct cfg_edge *edge = &plan->cfg->edges.items[id];
    union place at = {state};
    uint32_t chain = (uint32_t)at.chain_plus_one - 1, position = at.position;
    if (chain != NO_CHAIN && position < chain_trail(plan, chain).length &&
        chain_trail(plan, chain).edges[position] != id)
        chain = plan_link(plan, chain, position, id);
    if (chain == NO_CHAIN || position >= chain_trail(plan, chain).length)
        return enter(copier, edge->to, edge->is_back);
    bool stays = chain + 1 == at.chain_plus_one, laps = edge->to == plan->chains.items[chain].head;
    at.chain_plus_one = chain + 1;
    at.position = laps ? 0 : position + 1;
    at.lap = stays ? (at.lap + laps) % copier->layouts[plan->chains.items[chain].head] : 0;
    return at.state;
}

/* Returns the copy that the next path begins in. */
static uint32_t run_path(struct copy_graph *graph, uint32_t copy, struct trail path, uint64_t count)
{
    for (uint32_t i = 0; i < path.length; i++) {
        struct copy_way *way = copy_way(graph, copy, path.edges[i]);
        way->count += count;
        copy = way->to;
    }
    return copy;
}

/* Where a path ends up depends little on the copy that it began in, so any will do for the first
 * of a pair. Of an unrolled loop's laps only some are reached this way. */
static void replay(struct copy_graph *graph, const struct path_profile *profile)
{
    const struct cfg *cfg = graph->cfg;
    uint32_t *first_copy = allocate(cfg->blocks.count, sizeof *first_copy);
    for (size_t id = graph->copies.count; id-- > 0;)
        first_copy[graph->copies.items[id].block] = (uint32_t)id + 1;
    for (size_t i = 0; i < profile->successions.count; i++) {
        const struct succession *pair = &profile->successions.items[i];
        struct trail after = path_trail(profile, pair->after);
        struct trail before = pair->before == NO_PATH ? (struct trail){after.edges, 0}
                                                      : path_trail(profile, pair->before);
        uint32_t copy = first_copy[trail_block(cfg, before, 0)];
        if (copy > 0)
            run_path(graph, run_path(graph, copy - 1, before, 0), after, pair->count);
    }
    free(first_copy);
}

struct copy_graph copy_superblocks(const struct plan *plan, const struct path_profile *profile,
                                   const uint8_t *layouts)
{
    const struct cfg *cfg = plan->cfg;
    uint8_t *once = allocate(cfg->blocks.count, 1);
    bool unrolls = false;
    for (size_t i = 0; i < cfg->blocks.count; i++) {
        once[i] = layouts[i] > 0;
        unrolls |= layouts[i] > 1;
    }
    struct copier copier = {plan, once};
    struct copy_graph graph =
        copy_graph_explore(cfg, enter(&copier, 0, false), step, &copier, NULL);
    replay(&graph, profile);
    if (unrolls && graph.copies.count > 0) {
        copier.layouts = layouts;
        struct copy_graph laps =
            copy_graph_explore(cfg, enter(&copier, 0, false), step, &copier, NULL);
        struct copy_graph rolled = graph;
        graph = laps.copies.count > 0 ? copy_graph_product(&rolled, &laps) : (struct copy_graph){0};
        copy_graph_free(&rolled);
        copy_graph_free(&laps);
    }
    free(once);
    return graph;
}

uint64_t *count_steady_iterations(const struct plan *plan, const struct path_profile *profile)
{
    uint64_t *counts = allocate(plan->cfg->blocks.count, sizeof *counts);
    for (size_t i = 0; i < profile->successions.count; i++) {
        const struct succession *pair = &profile->successions.items[i];
        struct trail path = path_trail(profile, pair->after);
        uint32_t head = trail_block(plan->cfg, path, 0), chain = plan->chain_at[head];
        if (pair->before == pair->after && chain != NO_CHAIN && plan->chains.items[chain].loops &&
            trails_equal(path, chain_trail(plan, chain)))
            counts[head] += pair->count;
    }
    return counts;
}
