/* History trees and reconciliation, on worked examples and on random graphs. */
#include "graph/reconcile.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

typedef ARRAY(char) text;

/* Blocks are letters from A. Each word of `successors` is one block's; "-" is the exit. */
static struct cfg graph_of(const char *successors)
{
    struct cfg cfg = {0};
    cfg_add_block(&cfg, 1);
    for (; *successors; successors++) {
        if (*successors == ' ')
            cfg_add_block(&cfg, 1);
        else
            cfg_add_edge(&cfg, *successors == '-' ? CFG_EXIT : (uint32_t)(*successors - 'A'));
    }
    cfg_finish(&cfg);
    return cfg;
}

static void repeat(text *run, const char *blocks, int times)
{
    for (; times > 0; times--)
        for (const char *block = blocks; *block; block++)
            *array_push(run) = *block;
}

/* In a run, a space ends a call. */
static uint32_t edge_at(const struct cfg *cfg, const text *run, size_t i)
{
    return run->items[i] == ' ' || run->items[i + 1] == ' '
               ? NO_EDGE
               : cfg_find_edge(cfg, run->items[i] - 'A', run->items[i + 1] - 'A');
}

static struct histories histories_of(const struct cfg *cfg, const text *run, uint32_t depth)
{
    struct histories histories = {cfg, allocate(cfg->blocks.count, 1),
                                  .predicted = allocate(cfg->blocks.count, 1)};
    for (size_t i = 0; i < cfg->blocks.count; i++)
        histories.remembered[i] = histories.predicted[i] = cfg->blocks.items[i].edge_count == 2;
    uint32_t *past = allocate(run->count + 1, sizeof *past), length = 1;
    for (size_t i = 0; i + 1 < run->count; i++) {
        uint32_t edge = edge_at(cfg, run, i), kept = MIN(length, depth);
        if (edge == NO_EDGE) {
            length = 1;
        } else if (histories.remembered[run->items[i] - 'A']) {
            histories_add(&histories, (struct context){past + length - kept, kept}, edge, 1);
            past[length++] = edge + 1;
        }
    }
    free(past);
    return histories;
}

struct result {
    uint64_t misses;
    size_t copies;
};

/* Also checks that the copies keep the graph's meaning, and that their counts are a replay's. */
static struct result transform(const struct cfg *cfg, const text *run, uint32_t depth, double least)
{
    struct histories histories = histories_of(cfg, run, depth);
    struct history_trees trees = grow_trees(&histories);
    uint64_t promised = trees_prune(&trees, least);
    struct copy_graph graph = reconcile(&histories, &trees);
    struct result result = {copy_graph_misses(&graph, histories.predicted), graph.copies.count};
    /* A copy may see more of the history than its prediction needs, and so do better. */
    assert_true(least == 0 ? result.misses == promised : result.misses <= promised);
    uint32_t copy = 0;
    for (size_t i = 0; i + 1 < run->count; i++) {
        uint32_t edge = edge_at(cfg, run, i);
        if (edge == NO_EDGE) {
            copy = 0;
            continue;
        }
        assert_int_equal(graph.copies.items[copy].block, run->items[i] - 'A');
        copy_way(&graph, copy, edge)->count -= histories.remembered[run->items[i] - 'A'];
        copy = copy_way(&graph, copy, edge)->to;
    }
    for (size_t i = 0; i < graph.ways.count; i++)
        assert_int_equal(graph.ways.items[i].count, 0);
    copy_graph_free(&graph);
    trees_free(&trees);
    histories_free(&histories);
    return result;
}

static void expect(const char *successors, const text *run, uint32_t depth, double least,
                   struct result expected)
{
    struct cfg cfg = graph_of(successors);
    struct result result = transform(&cfg, run, depth, least);
    assert_int_equal(result.misses, expected.misses);
    assert_int_equal(result.copies, expected.copies);
    cfg_free(&cfg);
}

static void correlation_across_an_unrelated_branch(void **unused)
{
    (void)unused;
    const char *graph = "BC D D EF G G HI J J -";
    text run = {0};
    repeat(&run, "ABDEGHJ ", 30);
    repeat(&run, "ABDFGHJ ", 25);
    repeat(&run, "ABDFGIJ ", 5);
    repeat(&run, "ACDEGIJ ", 38);
    repeat(&run, "ACDEGHJ ", 2);
    expect(graph, &run, 0, 0, (struct result){113, 10});
    expect(graph, &run, 1, 0, (struct result){107, 11});
    expect(graph, &run, 2, 0, (struct result){77, 13});
    expect(graph, &run, 3, 17, (struct result){77, 13});
    expect(graph, &run, 3, 18, (struct result){113, 10});
    free(run.items);
}

static void a_short_loop_is_peeled(void **unused)
{
    (void)unused;
    text run = {0};
    repeat(&run, "ABBBC ", 10);
    expect("B BC -", &run, 1, 0, (struct result){10, 3});
    expect("B BC -", &run, 2, 0, (struct result){0, 5});
    free(run.items);
}

/* Rajagopalan and Malloy's Figure 2, with a block before the loop and one after. */
static void phases_are_found_once_history_spans_an_iteration(void **unused)
{
    (void)unused;
    text run = {0};
    repeat(&run, "A", 1);
    repeat(&run, "BCEFG", 120);
    repeat(&run, "BDEG", 100);
    repeat(&run, "BDEFG", 50);
    repeat(&run, "H ", 1);
    const struct result expected[] = {{221, 8}, {170, 10}, {101, 11}, {4, 17}, {3, 16}};
    for (uint32_t depth = 0; depth < COUNT_OF(expected); depth++)
        expect("B CD E E FG G BH -", &run, depth, 0, expected[depth]);
    free(run.items);
}

static void deeper_history_never_misses_more_on_random_graphs(void **unused)
{
    (void)unused;
    unsigned seed = 1;
    for (int round = 0; round < 200; round++) {
        char successors[32], *next = successors;
        for (int block = 'A'; block < 'G'; block++)
            next += snprintf(next, 4, "%c%c ", block + 1, 'B' + rand_r(&seed) % 6);
        memcpy(next, "-", 2);
        struct cfg cfg = graph_of(successors);
        text run = {0};
        for (int call = 0; call < 20; call++) {
            for (uint32_t block = 0, steps = 0; block != CFG_EXIT && steps < 200; steps++) {
                const struct cfg_block *from = &cfg.blocks.items[block];
                *array_push(&run) = (char)('A' + block);
                unsigned way = (rand_r(&seed) % 4 == 0) ^ (steps % 2);
                block = cfg.edges.items[from->first_edge + way % from->edge_count].to;
            }
            repeat(&run, " ", 1);
        }
        uint64_t misses = UINT64_MAX;
        for (uint32_t depth = 0; depth < 5; depth++) {
            struct result result = transform(&cfg, &run, depth, 0);
            assert_true(result.misses <= misses);
            assert_true(depth > 0 || result.copies == cfg.blocks.count);
            misses = result.misses;
        }
        transform(&cfg, &run, 6, 2);
        free(run.items);
        cfg_free(&cfg);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(correlation_across_an_unrelated_branch),
        cmocka_unit_test(a_short_loop_is_peeled),
        cmocka_unit_test(phases_are_found_once_history_spans_an_iteration),
        cmocka_unit_test(deeper_history_never_misses_more_on_random_graphs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
