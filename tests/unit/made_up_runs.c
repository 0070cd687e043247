/* The analyses on runs that are written event by event, so that the answers are known. */
#include "analysis/causes/findings.h"
#include "analysis/diff/diff.h"

#include <bough/writer.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

enum { TURNS = 40000, LENGTH = 2 };

static struct bough_error error;

struct run {
    char path[32];
    struct bough_writer *writer;
    uint32_t module;
    uint64_t shift;      /* Added to every address. */
    uint32_t line_shift; /* And to every line. */
};

static struct run begin_run(uint64_t shift, uint32_t line_shift)
{
    struct run run = {"/tmp/bough-test-XXXXXX", .shift = shift, .line_shift = line_shift};
    close(mkstemp(run.path));
    struct bough_writer_options options = {
        .size = sizeof options, .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS};
    run.writer = bough_writer_open(run.path, &options, &error);
    assert_non_null(run.writer);
    run.module = bough_writer_module(run.writer, &(struct bough_module){"/absent/app", "", 0});
    bough_writer_begin_thread(run.writer, 1);
    srandom(1);
    return run;
}

/* Each 0x1000 of addresses is a function, and a site's line is its address. */
static void add(struct run *run, enum bough_kind kind, unsigned flags, uint64_t pc, uint64_t target,
                bool taken)
{
    struct bough_site site = {.pc = pc + run->shift,
                              .target = flags & BOUGH_INDIRECT ? 0 : target + run->shift,
                              .module = run->module,
                              .kind = kind,
                              .flags = (uint8_t)flags,
                              .length = LENGTH};
    uint32_t id = bough_writer_site(run->writer, &site);
    char name[16];
    snprintf(name, sizeof name, "f%u", (unsigned)(pc >> 12));
    struct bough_frame frame = {name, "app.c", (uint32_t)pc + run->line_shift, 1, NULL};
    bough_writer_position(run->writer, id, &(struct bough_position){name, &frame});
    bough_writer_event(run->writer, 1, bough_event(id, taken), taken ? target + run->shift : 0, 1);
}

/* An `if` whose sides join at once. */
static void branch(struct run *run, uint64_t pc, bool taken)
{
    add(run, BOUGH_JUMP, BOUGH_CONDITIONAL, pc, pc + 8, taken);
}

static void jump(struct run *run, uint64_t pc, uint64_t target)
{
    add(run, BOUGH_JUMP, 0, pc, target, true);
}

static void call(struct run *run, uint64_t pc, uint64_t target)
{
    add(run, BOUGH_CALL, 0, pc, target, true);
}

static void return_to(struct run *run, uint64_t pc, uint64_t call_site)
{
    add(run, BOUGH_RETURN, BOUGH_INDIRECT, pc, call_site + LENGTH, true);
}

static void end_run(struct run *run, struct subject *subject)
{
    assert_true(bough_writer_close(run->writer, &error));
    struct bough_reader *reader = bough_reader_open(run->path, NULL, 0, &error);
    assert_non_null(reader);
    unlink(run->path);
    subject_init(subject, "run", reader, &(struct filter){0});
}

static bool coin(void)
{
    return random() >> 9 & 1;
}

static const struct finding *finding_at(const struct findings *findings, uint64_t pc)
{
    size_t i = 0;
    while (i + 1 < findings->list.count &&
           subject_site(findings->subject, findings->list.items[i].site)->pc != pc)
        i++;
    assert_int_equal(subject_site(findings->subject, findings->list.items[i].site)->pc, pc);
    return &findings->list.items[i];
}

static void add_turn(struct run *run, int turn)
{
    bool tossed = coin();
    branch(run, 0x1010, tossed);
    branch(run, 0x1020, turn < TURNS / 2);
    branch(run, 0x1030, turn % 3 == 0);
    branch(run, 0x1040, !tossed);
    branch(run, 0x1050, random() % 400 == 0);
    for (long left = 3 + random() % 8; left >= 0; left--)
        add(run, BOUGH_JUMP, BOUGH_CONDITIONAL, 0x1070, 0x1060, left > 0);
    /* Which call is made, no conditional branch shows. */
    uint64_t site = coin() ? 0x1090 : 0x10a0;
    add(run, BOUGH_JUMP, BOUGH_INDIRECT, 0x1080, site, true);
    call(run, site, 0x2000);
    branch(run, 0x2010, site == 0x1090);
    return_to(run, 0x2020, site);
    jump(run, site + 4, 0x1000);
}

static void each_planted_cause_is_found_and_costs_what_it_must(void **state)
{
    (void)state;
    struct run run = begin_run(0, 0);
    for (int turn = 0; turn < TURNS; turn++)
        add_turn(&run, turn);
    struct subject subject;
    end_run(&run, &subject);
    struct findings findings;
    assert_true(gather_findings(&findings, &subject, &(struct findings_options){0}, &error));
    static const struct {
        uint64_t pc;
        const char *cause;
        unsigned least, most; /* Misses in a hundred turns. */
    } planted[] = {{0x1010, "random", 48, 52},   {0x1020, "phased", 0, 0},
                   {0x1030, "periodic", 0, 34},  {0x1040, "correlated", 0, 1},
                   {0x1050, "biased", 0, 0},     {0x1070, "loop-exit", 80, 130},
                   {0x1080, "indirect", 48, 52}, {0x2010, "by-caller", 0, 1}};
    for (size_t i = 0; i < COUNT_OF(planted); i++) {
        const struct finding *finding = finding_at(&findings, planted[i].pc);
        assert_string_equal(cause_name(finding->verdict->cause), planted[i].cause);
        assert_in_range(100 * finding->mispredicts / TURNS, planted[i].least, planted[i].most);
    }
    assert_int_equal(finding_at(&findings, 0x1040)->verdict->leaders.sites[0],
                     finding_at(&findings, 0x1010)->site);
    findings_free(&findings);
    subject_close(&subject);
}

static void recur(struct run *run, uint64_t from, int depth)
{
    call(run, from, 0x2000);
    branch(run, 0x2010, depth == 1);
    if (depth > 1)
        recur(run, 0x2014, depth - 1);
    return_to(run, 0x2020, from);
}

static void returns_miss_only_beyond_the_cores_stack(void **state)
{
    (void)state;
    for (int depth = 32; depth <= 33; depth++) {
        struct run run = begin_run(0, 0);
        for (int turn = 0; turn < 100; turn++) {
            recur(&run, 0x1010, depth);
            jump(&run, 0x1020, 0x1000);
        }
        struct subject subject;
        end_run(&run, &subject);
        struct cost_profile profile;
        assert_true(profile_costs(&profile, &subject, &(struct profile_request){0}, &error));
        for (uint32_t site = 0; site < profile.site_count; site++)
            if (subject_site(&subject, site)->kind == BOUGH_RETURN)
                assert_int_equal(site_misses(&profile, site), depth == 32 ? 0 : 100);
        cost_profile_free(&profile);
        subject_close(&subject);
    }
}

enum { FUNCTIONS = 9, DEEPEST = 40 };

/* What a stack that is kept while the run is written says of each function. */
struct truth {
    uint64_t calls[FUNCTIONS], own[FUNCTIONS], total[FUNCTIONS];
    unsigned open[FUNCTIONS];
};

static void count_event(struct truth *truth, unsigned function)
{
    truth->own[function]++;
    for (unsigned i = 0; i < FUNCTIONS; i++)
        truth->total[i] += truth->open[i] > 0;
}

static void call_at_random(struct run *run, struct truth *truth, unsigned caller, int depth)
{
    unsigned callee = 2 + (unsigned)random() % (FUNCTIONS - 2);
    uint64_t site = caller * 0x1000 + 0x100 + 0x10 * callee;
    call(run, site, callee * UINT64_C(0x1000));
    count_event(truth, caller);
    truth->calls[callee]++;
    truth->open[callee]++;
    while (depth < DEEPEST && random() % 100 < 48)
        call_at_random(run, truth, callee, depth + 1);
    return_to(run, callee * 0x1000 + 0x800, site);
    count_event(truth, callee);
    truth->open[callee]--;
}

static void folding_and_pruning_keep_every_total_exact(void **state)
{
    (void)state;
    struct run run = begin_run(0, 0);
    struct truth truth = {.open[1] = 1};
    for (int turn = 0; turn < 40000; turn++)
        call_at_random(&run, &truth, 1, 0);
    struct subject subject;
    end_run(&run, &subject);
    struct cost_profile profile;
    assert_true(profile_costs(&profile, &subject,
                              &(struct profile_request){.parts = PROFILE_CONTEXTS}, &error));
    size_t pruned = 0;
    for (size_t i = 1; i < profile.graph.tree.count; i++)
        pruned += profile.graph.tree.items[i].routine == NO_ROUTINE;
    assert_true(pruned > 0);
    assert_int_equal(profile.graph.routines.count, FUNCTIONS - 1);
    for (size_t i = 0; i < profile.graph.routines.count; i++) {
        const struct routine *routine = &profile.graph.routines.items[i];
        int id = routine->name[1] - '0';
        assert_int_equal(cost_of(&routine->own, METRIC_INSTRUCTIONS), truth.own[id]);
        assert_int_equal(cost_of(&routine->total, METRIC_INSTRUCTIONS), truth.total[id]);
        if (id > 1)
            assert_int_equal(routine->calls, truth.calls[id]);
    }
    cost_profile_free(&profile);
    subject_close(&subject);
}

/* Site N runs N times, which tells it apart. The new build has moved, and has a branch more. */
static void branches_are_matched_across_shifted_lines(void **state)
{
    (void)state;
    struct subject subjects[SIDES];
    for (unsigned side = OLD; side < SIDES; side++) {
        struct run run = begin_run(side * UINT64_C(0x40), side * 7);
        for (unsigned site = 1; site <= 6; site++)
            for (unsigned turn = 0; turn < site && (site != 4 || side == NEW); turn++)
                branch(&run, 0x1000 + 0x10 * site * site, turn & 1);
        end_run(&run, &subjects[side]);
    }
    struct diff diff;
    assert_true(compare_runs(&diff, &subjects[OLD], &subjects[NEW], 1000, 0, &error));
    assert_int_equal(diff.rows.count, 6);
    for (const struct diff_row *row = diff.rows.items; row < diff.rows.items + 6; row++)
        assert_int_equal(row->before ? row->before->executed : 4, row->after->executed);
    diff_free(&diff);
    subject_close(&subjects[OLD]);
    subject_close(&subjects[NEW]);
}

/* An inner loop at 0x20, in an outer one that is left at 0x10 and closed at 0x40, around an `if`.
 */
static void only_the_ways_out_of_nested_loops_are_exits(void **state)
{
    (void)state;
    const struct bough_site sites[] = {
        {.pc = 0x10, .target = 0x50, .flags = BOUGH_CONDITIONAL, .length = LENGTH},
        {.pc = 0x20, .target = 0x18, .flags = BOUGH_CONDITIONAL, .length = LENGTH},
        {.pc = 0x30, .target = 0x38, .flags = BOUGH_CONDITIONAL, .length = LENGTH},
        {.pc = 0x40, .target = 0x08, .length = LENGTH},
        {.pc = 0x58, .kind = BOUGH_RETURN, .flags = BOUGH_INDIRECT, .length = 1}};
    const struct bough_counts counts[] = {{11, 1}, {50, 40}, {10, 5}, {10, 10}, {1, 1}};
    struct flow_graph graph;
    flow_graph_build(&graph, sites, counts, COUNT_OF(sites));
    struct loop_exit outer = flow_graph_exit(&graph, &sites[0]),
                     inner = flow_graph_exit(&graph, &sites[1]);
    assert_true(outer.exists && outer.when_taken && !outer.has_rivals);
    assert_true(inner.exists && !inner.when_taken);
    assert_false(flow_graph_exit(&graph, &sites[2]).exists);
    flow_graph_free(&graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_planted_cause_is_found_and_costs_what_it_must),
        cmocka_unit_test(returns_miss_only_beyond_the_cores_stack),
        cmocka_unit_test(folding_and_pruning_keep_every_total_exact),
        cmocka_unit_test(branches_are_matched_across_shifted_lines),
        cmocka_unit_test(only_the_ways_out_of_nested_loops_are_exits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
