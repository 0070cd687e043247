#include "analysis/paths/policies.h"

#include "base/interner.h"

/* MRET sees a new phase in a period that makes this many traces, and so many times the usual. */
enum { LEAST_BURST = 16, BURST_FACTOR = 4, USUAL_PERIODS = 16 };

/* Copies the blocks that `trail`, a part of `path`, leaves. */
static void install(const struct policies *policies, const struct policy_function *function,
                    struct cache_entry *entry, struct outcome *outcome, uint32_t path,
                    struct trail trail)
{
    const struct cfg *cfg = function->bodies.cfg;
    bool loops = cfg->edges.items[trail.edges[trail.length - 1]].to == trail_block(cfg, trail, 0);
    entry->path = path;
    entry->first = (uint32_t)(trail.edges - path_trail(function->profile, path).edges);
    entry->length = trail.length - !loops;
    outcome->superblocks++;
    for (uint32_t i = 0; i < trail.length; i++)
        count_copies(outcome, cfg, trail_block(cfg, trail, i),
                     loops ? policies->options.unroll : 1);
}

/* Returns how many blocks of `rest` ran in the cached code. */
static uint32_t run_cached(struct policy_function *function, const struct cache_entry *entry,
                           struct outcome *outcome, struct trail rest)
{
    struct trail cached = {path_trail(function->profile, entry->path).edges + entry->first,
                           entry->length};
    uint32_t same = 0;
    while (same < cached.length && cached.edges[same] == rest.edges[same])
        same++;
    outcome->entries++;
    outcome->early_exits +=
        same < cached.length && exits_early(&function->bodies, cached, rest.edges[same]);
    uint32_t blocks = MIN(same + 1, rest.length);
    outcome->blocks_inside += blocks;
    return blocks;
}

static struct cache_entry *mret_entry(const struct policies *policies,
                                      const struct policy_function *function, struct trail path,
                                      uint32_t index)
{
    struct cache_entry *entry =
        &function->mret_entries[trail_block(function->bodies.cfg, path, index)];
    if (entry->flushes != policies->flushes)
        *entry = (struct cache_entry){.flushes = policies->flushes};
    return entry;
}

/* Heads are where paths start, and where traces are left. */
static void run_mret(struct policies *policies, struct policy_function *function, uint32_t id)
{
    const struct cfg *cfg = function->bodies.cfg;
    struct trail path = path_trail(function->profile, id);
    bool is_head = true, entered = false;
    for (uint32_t i = 0; i < path.length;) {
        struct cache_entry *entry = mret_entry(policies, function, path, i);
        struct trail rest = {path.edges + i, path.length - i};
        if (entry->length > 0) {
            i += run_cached(function, entry, &function->mret, rest);
            is_head = entered = true;
            continue;
        }
        uint32_t length = 1;
        if (is_head && entry->arrivals++ >= policies->options.threshold) {
            while (length < rest.length && !mret_entry(policies, function, rest, length)->length)
                length++;
            rest.length = length;
            if (could_be_superblock(cfg, rest)) {
                install(policies, function, entry, &function->mret, id, rest);
                policies->created++;
            }
        }
        is_head = false;
        i += length;
    }
    function->mret.paths_outside += !entered && could_be_superblock(cfg, path);
}

static void end_mret_period(struct policies *policies)
{
    double created = policies->created;
    policies->created = 0;
    /* The first traces, and those that refill the cache, are no sign of a new phase. */
    if (++policies->periods > USUAL_PERIODS && created >= LEAST_BURST &&
        created > BURST_FACTOR * policies->usual_created) {
        policies->flushes++;
        policies->periods = 0;
    }
    policies->usual_created += (created - policies->usual_created) / USUAL_PERIODS;
}

static void run_deco(struct policies *policies, uint32_t index, uint32_t id)
{
    struct policy_function *function = &policies->functions.items[index];
    const struct cfg *cfg = function->bodies.cfg;
    struct trail path = path_trail(function->profile, id);
    if (!could_be_superblock(cfg, path))
        return;
    if (array_extend(&function->runs, id + 1)[id]++ == 0)
        *array_push(&policies->counted) = (struct function_item){index, id};
    bool entered = false;
    for (uint32_t i = 0; i < path.length;) {
        const struct cache_entry *entry = &function->deco_entries[trail_block(cfg, path, i)];
        entered |= entry->length > 0;
        i += entry->length == 0 ? 1
                                : run_cached(function, entry, &function->deco,
                                             (struct trail){path.edges + i, path.length - i});
    }
    function->deco.paths_outside += !entered;
}

static void make_room(struct policies *policies, struct function_item head)
{
    if (policies->cached.count < policies->options.cache) {
        *array_push(&policies->cached) = head;
        return;
    }
    uint64_t draw[] = {policies->options.seed, policies->evictions++};
    struct function_item *victim =
        &policies->cached.items[(hash_bytes(draw, sizeof draw) >> 32) % policies->cached.count];
    policies->functions.items[victim->function].deco_entries[victim->item].length = 0;
    *victim = head;
}

static uint32_t runs_of(const struct policies *policies, struct function_item path)
{
    return policies->functions.items[path.function].runs.items[path.item];
}

static int by_falling_runs(const void *left, const void *right, void *policies)
{
    const struct function_item *a = left, *b = right;
    uint32_t x = runs_of(policies, *a), y = runs_of(policies, *b);
    if (x != y)
        return x > y ? -1 : 1;
    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

/* A block leads into one cached path, so a hot path displaces one that has become colder. */
static void end_deco_period(struct policies *policies)
{
    struct function_item *counted = policies->counted.items;
    size_t count = policies->counted.count;
    if (count > 0)
        qsort_r(counted, count, sizeof *counted, by_falling_runs, policies);
    for (size_t i = 0; i < count && runs_of(policies, counted[i]) >= policies->options.threshold;
         i++) {
        struct policy_function *function = &policies->functions.items[counted[i].function];
        struct trail path = path_trail(function->profile, counted[i].item);
        uint32_t head = trail_block(function->bodies.cfg, path, 0);
        struct cache_entry *entry = &function->deco_entries[head];
        if (entry->length == 0)
            make_room(policies, (struct function_item){counted[i].function, head});
        else if (function->runs.items[entry->path] >= runs_of(policies, counted[i]))
            continue;
        install(policies, function, entry, &function->deco, counted[i].item, path);
    }
    for (size_t i = 0; i < count; i++)
        policies->functions.items[counted[i].function].runs.items[counted[i].item] = 0;
    policies->counted.count = 0;
}

void policies_take(struct policies *policies, uint32_t function, const struct cfg *cfg,
                   const struct path_profile *profile, uint32_t path)
{
    struct policy_function *state = &array_extend(&policies->functions, function + 1)[function];
    if (!state->profile) {
        state->profile = profile;
        state->bodies.cfg = cfg;
        state->mret_entries = allocate(cfg->blocks.count, sizeof *state->mret_entries);
        state->deco_entries = allocate(cfg->blocks.count, sizeof *state->deco_entries);
    }
    run_mret(policies, state, path);
    run_deco(policies, function, path);
    if (++policies->period_paths == policies->options.period) {
        policies->period_paths = 0;
        end_mret_period(policies);
        end_deco_period(policies);
    }
}

struct outcome policies_outcome(const struct policies *policies, uint32_t function,
                                enum strategy strategy)
{
    if (function >= policies->functions.count)
        return (struct outcome){0};
    const struct policy_function *state = &policies->functions.items[function];
    return strategy == STRATEGY_MRET ? state->mret : state->deco;
}

void policies_free(struct policies *policies)
{
    for (size_t i = 0; i < policies->functions.count; i++) {
        struct policy_function *function = &policies->functions.items[i];
        loop_bodies_free(&function->bodies);
        free(function->mret_entries);
        free(function->deco_entries);
        free(function->runs.items);
    }
    free(policies->functions.items);
    free(policies->counted.items);
    free(policies->cached.items);
}
