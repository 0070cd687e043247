/* Where a path ends up does not depend on the chain that it began in. So how often each path
 * followed each other gives exactly the counts of a replay in order. */
#include "graph/superblocks/replay.h"

struct replay {
    const struct plan *plan;
    struct loop_bodies bodies;
    struct outcome outcome;
    uint64_t *exits_by_head;
};

bool exits_early(struct loop_bodies *bodies, struct trail chain, uint32_t edge)
{
    const struct cfg *cfg = bodies->cfg;
    uint32_t head = trail_block(cfg, chain, 0), to = cfg->edges.items[edge].to;
    if (cfg->edges.items[chain.edges[chain.length - 1]].to != head)
        return true;
    bool **body = &array_extend(&bodies->by_head, head + 1)[head];
    if (!*body)
        *body = cfg_loop_body(cfg, head);
    return to != CFG_EXIT && (*body)[to];
}

void loop_bodies_free(struct loop_bodies *bodies)
{
    for (size_t i = 0; i < bodies->by_head.count; i++)
        free(bodies->by_head.items[i]);
    free(bodies->by_head.items);
}

bool could_be_superblock(const struct cfg *cfg, struct trail path)
{
    const struct cfg_edge *first = &cfg->edges.items[path.edges[0]];
    return path.length > 1 || first->to == first->from;
}

void count_copies(struct outcome *outcome, const struct cfg *cfg, uint32_t block, uint64_t copies)
{
    outcome->duplicated_blocks += copies;
    outcome->duplicated_instructions += copies * cfg->blocks.items[block].size;
}

/* Returns the chain that goes on after `edge`. */
static uint32_t advance(struct replay *replay, uint32_t chain, uint32_t position, uint32_t edge,
                        uint64_t count)
{
    struct trail trail = chain_trail(replay->plan, chain);
    replay->outcome.blocks_inside += count;
    if (position == trail.length)
        return NO_CHAIN;
    if (trail.edges[position] == edge)
        return chain;
    if (!exits_early(&replay->bodies, trail, edge))
        return NO_CHAIN;
    replay->outcome.early_exits += count;
    replay->exits_by_head[replay->plan->chains.items[chain].head] += count;
    uint32_t linked = plan_link(replay->plan, chain, position, edge);
    replay->outcome.entries += linked == NO_CHAIN ? 0 : count;
    return linked;
}

/* Returns the chain that the next path begins in. */
static uint32_t run_path(struct replay *replay, struct trail path, uint32_t chain, uint64_t count)
{
    const struct plan *plan = replay->plan;
    bool entered = false;
    for (uint32_t i = 0, position = 0; i < path.length; i++, position++) {
        if (chain == NO_CHAIN) {
            chain = plan_entered(plan, trail_block(plan->cfg, path, i), false);
            position = 0;
        }
        if (chain == NO_CHAIN)
            continue;
        entered = true;
        replay->outcome.entries += position == 0 ? count : 0;
        chain = advance(replay, chain, position, path.edges[i], count);
    }
    if (!entered && could_be_superblock(plan->cfg, path))
        replay->outcome.paths_outside += count;
    uint32_t next = plan->cfg->edges.items[path.edges[path.length - 1]].to;
    return chain != NO_CHAIN || next == CFG_EXIT ? chain : plan_entered(plan, next, true);
}

static struct replay run_profile(const struct plan *plan, const struct path_profile *profile)
{
    struct replay replay = {plan,
                            {.cfg = plan->cfg},
                            .exits_by_head = allocate(plan->cfg->blocks.count, sizeof(uint64_t))};
    uint32_t *next_chain = allocate(profile->paths.count, sizeof *next_chain);
    for (uint32_t path = 0; path < profile->paths.count; path++)
        next_chain[path] = run_path(&replay, path_trail(profile, path), NO_CHAIN, 0);
    for (size_t i = 0; i < profile->successions.count; i++) {
        const struct succession *pair = &profile->successions.items[i];
        run_path(&replay, path_trail(profile, pair->after),
                 pair->before == NO_PATH ? NO_CHAIN : next_chain[pair->before], pair->count);
    }
    free(next_chain);
    loop_bodies_free(&replay.bodies);
    return replay;
}

uint64_t *early_exits_by_head(const struct plan *plan, const struct path_profile *profile)
{
    return run_profile(plan, profile).exits_by_head;
}

struct outcome replay_plan(const struct plan *plan, const struct path_profile *profile,
                           uint32_t unroll)
{
    struct replay replay = run_profile(plan, profile);
    free(replay.exits_by_head);
    for (uint32_t id = 0; id < plan->chains.count; id++) {
        const struct chain *chain = &plan->chains.items[id];
        if (chain->group == NO_CHAIN && plan->chain_at[chain->head] != id)
            continue; /* A linked loop took its place. */
        replay.outcome.superblocks++;
        uint32_t tail = chain->is_copy ? 0 : plan_tail(plan, id);
        for (uint32_t i = 0; i < chain_length(chain); i++)
            count_copies(&replay.outcome, plan->cfg, chain_block(plan, id, i),
                         (i >= tail) + (chain->loops ? unroll - 1 : 0));
    }
    return replay.outcome;
}
