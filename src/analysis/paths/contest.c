#include "analysis/paths/contest.h"

#include "analysis/paths/walker.h"

struct listener {
    struct program *program;
    struct policies *policies;
    struct interner pairs;
    ARRAY(uint32_t) places; /* By pair: its index among its function's successions. */
};

static void take_path(void *context, uint32_t index, uint32_t before, uint32_t path)
{
    struct listener *listener = context;
    struct function *function = &listener->program->functions.items[index];
    struct path_profile *profile = &function->profile;
    uint32_t key[] = {index, before, path};
    bool is_new;
    uint32_t pair = intern(&listener->pairs, key, sizeof key, &is_new);
    if (is_new) {
        *array_push(&listener->places) = (uint32_t)profile->successions.count;
        *array_push(&profile->successions) = (struct succession){before, path, 0};
    }
    profile->successions.items[listener->places.items[pair]].count++;
    policies_take(listener->policies, index, &function->cfg, profile, path);
}

bool profile_with_policies(struct program *program, struct policies *policies, size_t max_paths,
                           struct bough_error *error)
{
    struct listener listener = {program, .policies = policies};
    bool done =
        profile_paths(program, &(struct walk_options){max_paths, take_path, &listener}, error);
    interner_free(&listener.pairs);
    free(listener.places.items);
    return done;
}

static struct outcome try_plan(const struct function *function, enum strategy strategy,
                               enum plan_links links, uint32_t unroll)
{
    struct plan plan = plan_superblocks(&function->cfg, &function->profile, strategy, links);
    struct outcome outcome = replay_plan(&plan, &function->profile, unroll);
    plan_free(&plan);
    return outcome;
}

struct standings compare_strategies(const struct flows *flows, const struct function_flow *entry,
                                    const struct policies *policies)
{
    const struct function *function = entry->function;
    uint32_t index = (uint32_t)(function - flows->program->functions.items);
    struct standings standings = {
        .exits_with_winning_links =
            try_plan(function, STRATEGY_PHASE, PLAN_WINNING_LINKS, 1).early_exits};
    for (enum strategy strategy = 0; strategy < STRATEGY_COUNT; strategy++)
        standings.outcomes[strategy] =
            strategy >= STRATEGY_MRET
                ? policies_outcome(policies, index, strategy)
                : try_plan(function, strategy, PLAN_ALL_LINKS, policies->options.unroll);
    for (size_t i = 0; i < function->cfg.blocks.count; i++)
        standings.blocks += entry->flow.blocks[i];
    return standings;
}

static uint64_t cost_of(const struct outcome *outcome)
{
    return outcome->early_exits + outcome->paths_outside;
}

enum strategy winner_of(const struct standings *standings)
{
    enum strategy best = 0;
    for (enum strategy strategy = 1; strategy < STRATEGY_COUNT; strategy++) {
        const struct outcome *a = &standings->outcomes[strategy], *b = &standings->outcomes[best];
        if (cost_of(a) < cost_of(b) ||
            (cost_of(a) == cost_of(b) && a->duplicated_blocks < b->duplicated_blocks))
            best = strategy;
    }
    return best;
}

void add_standings(struct standings *total, const struct standings *part)
{
    total->blocks += part->blocks;
    total->exits_with_winning_links += part->exits_with_winning_links;
    for (size_t i = 0; i < STRATEGY_COUNT; i++) {
        struct outcome *sum = &total->outcomes[i];
        const struct outcome *more = &part->outcomes[i];
        sum->superblocks += more->superblocks;
        sum->duplicated_blocks += more->duplicated_blocks;
        sum->duplicated_instructions += more->duplicated_instructions;
        sum->entries += more->entries;
        sum->early_exits += more->early_exits;
        sum->blocks_inside += more->blocks_inside;
        sum->paths_outside += more->paths_outside;
    }
}
