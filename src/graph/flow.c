#include "graph/flow.h"

struct flow flow_of(const struct cfg *cfg, const struct path_profile *profile)
{
    struct flow flow = {cfg, allocate(cfg->edges.count, sizeof(uint64_t)),
                        allocate(cfg->blocks.count, sizeof(uint64_t)),
                        allocate(cfg->blocks.count, sizeof(uint64_t)), 0};
    for (uint32_t id = 0; id < profile->paths.count; id++) {
        struct trail path = path_trail(profile, id);
        uint64_t count = profile->paths.items[id].count;
        flow.total += count;
        flow.starts[trail_block(cfg, path, 0)] += count;
        for (uint32_t i = 0; i < path.length; i++) {
            flow.edges[path.edges[i]] += count;
            flow.blocks[trail_block(cfg, path, i)] += count;
        }
    }
    return flow;
}

void flow_free(struct flow *flow)
{
    free(flow->edges);
    free(flow->blocks);
    free(flow->starts);
}

struct flow_bounds flow_bounds(const struct flow *flow, struct trail path)
{
    uint64_t start = flow->starts[trail_block(flow->cfg, path, 0)];
    struct flow_bounds bounds = {start, start};
    for (uint32_t i = 0; i < path.length; i++) {
        uint64_t staying = flow->edges[path.edges[i]];
        uint64_t leaving = flow->blocks[trail_block(flow->cfg, path, i)] - staying;
        bounds.definite -= MIN(leaving, bounds.definite);
        bounds.potential = MIN(bounds.potential, staying);
    }
    return bounds;
}

static uint32_t first_largest(const uint64_t *counts, size_t count)
{
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++)
        if (counts[i] > counts[best])
            best = i;
    return best;
}

struct trail flow_greedy_path(const struct flow *flow, uint32_t *edges)
{
    const struct cfg *cfg = flow->cfg;
    uint32_t at = first_largest(flow->starts, cfg->blocks.count);
    for (uint32_t length = 0;;) {
        const struct cfg_block *block = &cfg->blocks.items[at];
        uint32_t edge =
            block->first_edge + first_largest(flow->edges + block->first_edge, block->edge_count);
        edges[length++] = edge;
        if (edge_ends_path(&cfg->edges.items[edge]))
            return (struct trail){edges, length};
        at = cfg->edges.items[edge].to;
    }
}

/* The most that one path can carry from a block to its end, leaving by any edge but `barred`. */
static uint64_t widest_from(const struct flow *flow, const uint64_t *widest, uint32_t id,
                            uint32_t barred)
{
    const struct cfg_block *block = &flow->cfg->blocks.items[id];
    uint64_t best = 0;
    for (uint32_t i = block->first_edge; i < block->first_edge + block->edge_count; i++) {
        const struct cfg_edge *edge = &flow->cfg->edges.items[i];
        uint64_t onward = edge_ends_path(edge) ? UINT64_MAX : widest[edge->to];
        if (i != barred)
            best = MAX(best, MIN(flow->edges[i], onward));
    }
    return best;
}

uint64_t flow_rival_potential(const struct flow *flow, struct trail path)
{
    const struct cfg *cfg = flow->cfg;
    uint64_t *widest = allocate(cfg->blocks.count, sizeof *widest), best = 0;
    uint32_t start = trail_block(cfg, path, 0);
    for (size_t i = 0; i < cfg->blocks.count; i++) {
        uint32_t id = cfg->postorder[i];
        widest[id] = widest_from(flow, widest, id, NO_EDGE);
        if (id != start)
            best = MAX(best, MIN(flow->starts[id], widest[id]));
    }
    uint64_t shared = flow->starts[start];
    for (uint32_t i = 0; i < path.length; i++) {
        uint64_t aside = widest_from(flow, widest, trail_block(cfg, path, i), path.edges[i]);
        best = MAX(best, MIN(shared, aside));
        shared = MIN(shared, flow->edges[path.edges[i]]);
    }
    free(widest);
    return best;
}
