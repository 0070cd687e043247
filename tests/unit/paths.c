/* Flow and superblocks on the paper's Figure 2, and on random graphs against naive answers. */
#include "analysis/paths/policies.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MOST_BLOCKS = 9, RANDOM_GRAPHS = 300 };

typedef ARRAY(uint32_t) block_list;

struct example {
    struct cfg cfg;
    block_list blocks;
    struct path_profile profile;
};

/* Figure 2's blocks are letters. S comes before its loop, and R after. */
static const char *const body[] = {"BC", "D", "D", "EF", "F", "."}, body_names[] = "ABCDEF";
static const char *const loop[] = {"A", "BC", "D", "D", "EF", "F", "AR", "."},
                         loop_names[] = "SABCDEFR";

static uint32_t block_named(const char *names, char name)
{
    return name == '.' ? CFG_EXIT : (uint32_t)(strchr(names, name) - names);
}

static struct example example_of(const char *const *successors, const char *names)
{
    struct example example = {0};
    for (size_t i = 0; names[i]; i++) {
        cfg_add_block(&example.cfg, 1);
        for (const char *next = successors[i]; *next; next++)
            cfg_add_edge(&example.cfg, block_named(names, *next));
    }
    cfg_finish(&example.cfg);
    return example;
}

static void walk(struct example *example, const char *names, const char *blocks, int times)
{
    while (times-- > 0)
        for (const char *next = blocks; *next; next++)
            *array_push(&example->blocks) = block_named(names, *next);
}

static void profile(struct example *example)
{
    path_profile_from_blocks(&example->profile, &example->cfg, example->blocks.items,
                             example->blocks.count);
}

static void example_free(struct example *example)
{
    cfg_free(&example->cfg);
    free(example->blocks.items);
    path_profile_free(&example->profile);
}

static struct trail trail_of(const struct cfg *cfg, const char *blocks, uint32_t *edges)
{
    uint32_t length = 0;
    for (; blocks[length + 1]; length++)
        edges[length] = cfg_find_edge(cfg, block_named(body_names, blocks[length]),
                                      block_named(body_names, blocks[length + 1]));
    return (struct trail){edges, length};
}

static void check_figure(const int counts[4], const struct flow_bounds expected[4], uint64_t rival)
{
    static const char *const paths[] = {"ABDEF.", "ABDF.", "ACDEF.", "ACDF."};
    struct example example = example_of(body, body_names);
    for (size_t i = 0; i < 4; i++)
        walk(&example, body_names, paths[i], counts[i]);
    profile(&example);
    struct flow flow = flow_of(&example.cfg, &example.profile);
    uint32_t edges[MOST_BLOCKS], greedy_edges[MOST_BLOCKS];
    for (size_t i = 0; i < 4; i++) {
        struct flow_bounds bounds = flow_bounds(&flow, trail_of(&example.cfg, paths[i], edges));
        assert_int_equal(bounds.definite, expected[i].definite);
        assert_int_equal(bounds.potential, expected[i].potential);
    }
    struct trail greedy = flow_greedy_path(&flow, greedy_edges);
    assert_true(trails_equal(greedy, trail_of(&example.cfg, "ACDEF.", edges)));
    assert_int_equal(flow_rival_potential(&flow, greedy), rival);
    assert_int_equal(cfg_possible_paths(&example.cfg), 4);
    flow_free(&flow);
    example_free(&example);
}

static void figure_2a_has_the_papers_flow(void **state)
{
    (void)state;
    check_figure((int[]){120, 0, 50, 100},
                 (struct flow_bounds[]){{20, 120}, {0, 100}, {50, 150}, {0, 100}}, 120);
}

static void figure_2b_has_the_papers_flow(void **state)
{
    (void)state;
    check_figure((int[]){25, 15, 145, 85},
                 (struct flow_bounds[]){{0, 40}, {0, 40}, {130, 170}, {60, 100}}, 100);
}

static struct example figure_2_loop(bool interleaved)
{
    struct example example = example_of(loop, loop_names);
    walk(&example, loop_names, "S", 1);
    walk(&example, loop_names, interleaved ? "ABDEFACDF" : "ABDEF", interleaved ? 100 : 120);
    walk(&example, loop_names, interleaved ? "ABDEFACDEF" : "ACDF", interleaved ? 20 : 100);
    walk(&example, loop_names, "ACDEF", interleaved ? 30 : 50);
    walk(&example, loop_names, "R.", 1);
    profile(&example);
    return example;
}

static struct outcome outcome_of(const struct example *example, enum strategy strategy,
                                 enum plan_links links, uint32_t unroll)
{
    struct plan plan = plan_superblocks(&example->cfg, &example->profile, strategy, links);
    struct outcome outcome = replay_plan(&plan, &example->profile, unroll);
    plan_free(&plan);
    return outcome;
}

static void linking_wins_on_phases_and_loses_on_interleaving(void **state)
{
    (void)state;
    for (int mixed = 0; mixed < 2; mixed++) {
        struct example example = figure_2_loop(mixed);
        assert_int_equal(outcome_of(&example, STRATEGY_EDGE, 0, 1).early_exits, 220);
        assert_int_equal(outcome_of(&example, STRATEGY_PATH, 0, 1).early_exits, 150);
        assert_int_equal(outcome_of(&example, STRATEGY_PATH, 0, 1).duplicated_blocks, 3);
        assert_int_equal(outcome_of(&example, STRATEGY_PATH, 0, 3).duplicated_blocks, 13);
        struct outcome linked = outcome_of(&example, STRATEGY_PHASE, PLAN_ALL_LINKS, 1);
        assert_int_equal(linked.superblocks, 3);
        assert_int_equal(linked.early_exits, mixed ? 259 : 2);
        assert_int_equal(outcome_of(&example, STRATEGY_PHASE, PLAN_WINNING_LINKS, 1).early_exits,
                         mixed ? 150 : 2);
        example_free(&example);
    }
}

/* In the phased run each path comes in one stretch, in the order of the ids. */
static void run_in_order(struct policies *policies, const struct example *example,
                         uint32_t function)
{
    for (uint32_t path = 0; path < example->profile.paths.count; path++)
        for (uint64_t i = 0; i < example->profile.paths.items[path].count; i++)
            policies_take(policies, function, &example->cfg, &example->profile, path);
}

static void mret_restarts_each_iteration_in_its_first_trace(void **state)
{
    (void)state;
    struct example example = figure_2_loop(false);
    for (int eager = 0; eager < 2; eager++) {
        struct policies policies = {.options = DEFAULT_POLICY_OPTIONS};
        policies.options.threshold = eager ? 10 : 50;
        run_in_order(&policies, &example, 0);
        assert_int_equal(policies_outcome(&policies, 0, STRATEGY_MRET).early_exits, 200);
        assert_int_equal(policies_outcome(&policies, 0, STRATEGY_MRET).superblocks, 2 + eager);
        policies_free(&policies);
    }
    example_free(&example);
}

static void mret_flushes_when_new_code_floods_in(void **state)
{
    (void)state;
    struct example example = figure_2_loop(false);
    struct policies policies = {.options = DEFAULT_POLICY_OPTIONS};
    for (int i = 0; i < 1000; i++)
        run_in_order(&policies, &example, 0);
    uint64_t before = policies_outcome(&policies, 0, STRATEGY_MRET).superblocks;
    assert_int_equal(policies.flushes, 0);
    for (uint32_t function = 1; function <= 100; function++)
        run_in_order(&policies, &example, function);
    assert_int_equal(policies.flushes, 1);
    run_in_order(&policies, &example, 0);
    assert_true(policies_outcome(&policies, 0, STRATEGY_MRET).superblocks > before);
    policies_free(&policies);
    example_free(&example);
}

static void deco_follows_phases_a_period_late_and_evicts_when_full(void **state)
{
    (void)state;
    struct example example = figure_2_loop(false);
    struct policies policies = {
        .options = {.threshold = 5, .period = 10, .cache = 1, .unroll = 1, .seed = 1}};
    run_in_order(&policies, &example, 0);
    struct outcome outcome = policies_outcome(&policies, 0, STRATEGY_DECO);
    assert_int_equal(outcome.superblocks, 3);
    assert_int_equal(outcome.early_exits, 20);
    assert_int_equal(outcome.paths_outside, 10);
    assert_int_equal(policies.evictions, 0);
    run_in_order(&policies, &example, 1);
    assert_int_equal(policies.evictions, 1);
    policies_free(&policies);
    example_free(&example);
}

/* Any block may lead anywhere, so loops are often irreducible. Choices are sticky, like phases. */
static struct example random_example(unsigned *seed)
{
    struct example example = {0};
    uint32_t count = 2 + rand_r(seed) % (MOST_BLOCKS - 1), habits[MOST_BLOCKS] = {0};
    for (uint32_t i = 0; i < count; i++) {
        cfg_add_block(&example.cfg, 1);
        cfg_add_edge(&example.cfg, i + 1 < count ? i + 1 : CFG_EXIT);
        for (int extra = rand_r(seed) % 3; extra > 0; extra--)
            cfg_add_edge(&example.cfg, rand_r(seed) % count);
    }
    cfg_finish(&example.cfg);
    for (uint32_t at = 0; example.blocks.count < 2000 || at != 0;) {
        do {
            *array_push(&example.blocks) = at;
            const struct cfg_block *block = &example.cfg.blocks.items[at];
            if (rand_r(seed) % 4 == 0)
                habits[at] = rand_r(seed) % block->edge_count;
            uint32_t choice = example.blocks.count < 2000 ? habits[at] : 0;
            at = example.cfg.edges.items[block->first_edge + choice].to;
        } while (at != CFG_EXIT);
        *array_push(&example.blocks) = CFG_EXIT;
        at = 0;
    }
    profile(&example);
    return example;
}

static void paths_lie_within_their_bounds_and_add_up_to_the_edges(void **state)
{
    (void)state;
    for (unsigned round = 0, seed = 1; round < RANDOM_GRAPHS; round++) {
        struct example example = random_example(&seed);
        struct flow flow = flow_of(&example.cfg, &example.profile);
        for (uint32_t id = 0; id < example.cfg.edges.count; id++) {
            uint64_t taken = 0;
            for (size_t i = 0; i + 1 < example.blocks.count; i++)
                taken += example.blocks.items[i] == example.cfg.edges.items[id].from &&
                         example.blocks.items[i + 1] == example.cfg.edges.items[id].to;
            assert_int_equal(flow.edges[id], taken);
        }
        uint32_t edges[MOST_BLOCKS];
        struct trail greedy = flow_greedy_path(&flow, edges);
        for (uint32_t id = 0; id < example.profile.paths.count; id++) {
            struct trail path = path_trail(&example.profile, id);
            struct flow_bounds bounds = flow_bounds(&flow, path);
            assert_in_range(example.profile.paths.items[id].count, bounds.definite,
                            bounds.potential);
            assert_true(trails_equal(path, greedy) ||
                        bounds.potential <= flow_rival_potential(&flow, greedy));
        }
        flow_free(&flow);
        example_free(&example);
    }
}

/* Steps through the run block by block, as the rewritten code would. */
static uint64_t naive_early_exits(const struct example *example, const struct plan *plan)
{
    struct loop_bodies bodies = {.cfg = &example->cfg};
    uint64_t exits = 0;
    uint32_t chain = NO_CHAIN, position = 0;
    bool came_back = false;
    for (size_t i = 0; i + 1 < example->blocks.count; i++) {
        uint32_t at = example->blocks.items[i];
        if (at == CFG_EXIT)
            continue;
        if (chain == NO_CHAIN) {
            chain = plan->chain_at[at];
            position = 0;
            uint32_t group = chain == NO_CHAIN ? NO_CHAIN : plan->chains.items[chain].group;
            if (group != NO_CHAIN)
                chain = came_back ? plan->groups.items[group].on_reentry
                                  : plan->groups.items[group].on_entry;
        }
        uint32_t edge = cfg_find_edge(&example->cfg, at, example->blocks.items[i + 1]);
        came_back = example->cfg.edges.items[edge].is_back;
        if (chain == NO_CHAIN)
            continue;
        assert_int_equal(chain_block(plan, chain, position), at);
        struct trail trail = chain_trail(plan, chain);
        if (position == trail.length || trail.edges[position] != edge) {
            bool early = position < trail.length && exits_early(&bodies, trail, edge);
            exits += early;
            chain = early ? plan_link(plan, chain, position, edge) : NO_CHAIN;
        }
        position = came_back ? 0 : position + 1;
    }
    loop_bodies_free(&bodies);
    return exits;
}

static void counting_successions_equals_replaying_in_order(void **state)
{
    (void)state;
    size_t linked_loops = 0;
    for (unsigned round = 0, seed = 2; round < RANDOM_GRAPHS; round++) {
        struct example example = random_example(&seed);
        for (enum strategy strategy = STRATEGY_EDGE; strategy <= STRATEGY_PHASE; strategy++) {
            struct plan plan =
                plan_superblocks(&example.cfg, &example.profile, strategy, PLAN_ALL_LINKS);
            assert_int_equal(replay_plan(&plan, &example.profile, 1).early_exits,
                             naive_early_exits(&example, &plan));
            linked_loops += plan.groups.count;
            plan_free(&plan);
        }
        example_free(&example);
    }
    assert_true(linked_loops > RANDOM_GRAPHS / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figure_2a_has_the_papers_flow),
        cmocka_unit_test(figure_2b_has_the_papers_flow),
        cmocka_unit_test(linking_wins_on_phases_and_loses_on_interleaving),
        cmocka_unit_test(mret_restarts_each_iteration_in_its_first_trace),
        cmocka_unit_test(mret_flushes_when_new_code_floods_in),
        cmocka_unit_test(deco_follows_phases_a_period_late_and_evicts_when_full),
        cmocka_unit_test(paths_lie_within_their_bounds_and_add_up_to_the_edges),
        cmocka_unit_test(counting_successions_equals_replaying_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
