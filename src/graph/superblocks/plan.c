#include "graph/superblocks/chains.h"
#include "graph/superblocks/replay.h"

static struct plan empty_plan(const struct cfg *cfg)
{
    struct plan plan = {cfg, .chain_at = allocate(cfg->blocks.count, sizeof *plan.chain_at)};
    for (size_t i = 0; i < cfg->blocks.count; i++)
        plan.chain_at[i] = NO_CHAIN;
    return plan;
}

static struct plan plan_by_paths(const struct cfg *cfg, const struct pieces *pieces)
{
    struct plan plan = empty_plan(cfg);
    choose_by_paths(&plan, pieces);
    return plan;
}

/* By block: whether the loop that it heads has no fewer early exits when linked. */
static bool *find_losers(const struct plan *linked, const struct path_profile *profile,
                         const struct pieces *pieces)
{
    const struct cfg *cfg = linked->cfg;
    struct plan single = plan_by_paths(cfg, pieces);
    uint64_t *with = early_exits_by_head(linked, profile);
    uint64_t *without = early_exits_by_head(&single, profile);
    bool *loses = allocate(cfg->blocks.count, sizeof *loses);
    for (size_t i = 0; i < cfg->blocks.count; i++)
        loses[i] = with[i] >= without[i];
    free(with);
    free(without);
    plan_free(&single);
    return loses;
}

struct plan plan_superblocks(const struct cfg *cfg, const struct path_profile *profile,
                             enum strategy strategy, enum plan_links links)
{
    if (strategy == STRATEGY_EDGE) {
        struct plan plan = empty_plan(cfg);
        struct flow flow = flow_of(cfg, profile);
        choose_by_edges(&plan, &flow);
        flow_free(&flow);
        return plan;
    }
    struct pieces pieces = pieces_of(cfg, profile);
    struct plan plan = plan_by_paths(cfg, &pieces);
    if (strategy == STRATEGY_PHASE)
        link_loops(&plan, profile, &pieces, NULL);
    if (plan.groups.count > 0 && links == PLAN_WINNING_LINKS) {
        bool *losers = find_losers(&plan, profile, &pieces);
        plan_free(&plan);
        plan = plan_by_paths(cfg, &pieces);
        link_loops(&plan, profile, &pieces, losers);
        free(losers);
    }
    pieces_free(&pieces);
    return plan;
}

void plan_free(struct plan *plan)
{
    free(plan->chains.items);
    free(plan->steps.items);
    free(plan->groups.items);
    free(plan->chain_at);
}

uint32_t plan_entered(const struct plan *plan, uint32_t block, bool by_back_edge)
{
    uint32_t chain = plan->chain_at[block];
    if (chain == NO_CHAIN || plan->chains.items[chain].group == NO_CHAIN)
        return chain;
    const struct linked_loop *loop = &plan->groups.items[plan->chains.items[chain].group];
    return by_back_edge ? loop->on_reentry : loop->on_entry;
}

uint32_t plan_tail(const struct plan *plan, uint32_t chain)
{
    uint32_t length = chain_length(&plan->chains.items[chain]), position = 1;
    while (position < length &&
           plan->cfg->blocks.items[chain_block(plan, chain, position)].predecessors == 1)
        position++;
    return position;
}
