/* A trace that opens must be safe in every analysis, however little sense it makes. */
#include "harness.h"

#include "analysis/branches.h"
#include "analysis/correlation/correlation_view.h"
#include "analysis/correlation/training.h"
#include "analysis/diff/views.h"
#include "analysis/info.h"
#include "analysis/memory/memory_phases.h"
#include "analysis/paths/contest_view.h"
#include "analysis/paths/path_views.h"
#include "analysis/paths/walker.h"
#include "analysis/phases/phase_misses.h"
#include "analysis/phases/phases.h"
#include "analysis/phases/program/program_views.h"
#include "analysis/profile/function_views.h"
#include "formats/convert.h"
#include "report/annotate.h"
#include "report/dump.h"
#include "report/export/export.h"
#include "report/export/viewers.h"
#include "report/render/render.h"
#include "report/report.h"

struct use {
    struct subject subject;
    struct table *table;
    uint32_t variant;
    struct bough_error error;
};

static const struct granularities granularities = {.sizes = {4, 30}, .count = 2};

static bool info(struct use *use)
{
    return tabulate_info(&use->subject, use->variant % (INFO_THREADS + 1), use->table, &use->error);
}

static bool dump(struct use *use)
{
    return dump_events(&use->subject, true, nowhere(), use->variant % 2 ? use->table : NULL,
                       &use->error);
}

static bool branches(struct use *use)
{
    return tabulate_edge_profile(&use->subject, true, use->table, &use->error);
}

static bool phases(struct use *use)
{
    return tabulate_phases(&use->subject, &granularities, use->variant % (PHASES_SAMPLES + 1),
                           use->table, &use->error);
}

static bool memory_phases(struct use *use)
{
    return tabulate_memory_phases(&use->subject, &granularities,
                                  use->variant % 2 ? MEMORY_LIST : MEMORY_BY_SITE, use->table,
                                  &use->error);
}

static bool phases_and_misses(struct use *use)
{
    if (use->variant % 2)
        return tabulate_phase_misses(&use->subject, &granularities, use->table, &use->error);
    struct program_phases phases;
    bool done = find_program_phases(&phases, &use->subject, &(struct cluster_options){0},
                                    granularities.sizes[0], &use->error);
    if (done)
        tabulate_program_phases(&phases, use->table);
    program_phases_free(&phases);
    return done;
}

static bool functions(struct use *use)
{
    static viewer_writer *const writers[] = {write_callgrind, write_folded_stacks, write_pprof};
    struct cost_profile profile;
    unsigned view = use->variant % 10, parts = PROFILE_CONTEXTS | PROFILE_CODE;
    parts |= view == 6                           ? PROFILE_CALL_SITES | PROFILE_JUMPS
             : view < 6 && use->variant % 4 == 0 ? PROFILE_INLINED
                                                 : 0;
    bool done = profile_costs(&profile, &use->subject, &(struct profile_request){.parts = parts},
                              &use->error);
    if (done && view <= VIEW_BOTTOM_UP)
        done = tabulate_functions(
            &profile, &(struct function_view_options){.view = view, .least_share = 0.01},
            use->table, &use->error);
    else if (done && view < 6 + COUNT_OF(writers))
        writers[view - 6](nowhere(), &profile, METRIC_COUNT);
    else if (done)
        done = tabulate_disassembly(&profile, use->table, &use->error);
    cost_profile_free(&profile);
    return done;
}

static bool report(struct use *use)
{
    struct findings findings;
    bool done =
        gather_findings(&findings, &use->subject,
                        &(struct findings_options){.profile.exact = use->variant % 2}, &use->error);
    if (done)
        tabulate_report(&findings, &(aside_states){0}, false, use->table);
    findings_free(&findings);
    return done;
}

static bool diff(struct use *use)
{
    struct diff diff;
    bool done = compare_runs(&diff, &use->subject, &use->subject, granularities.sizes[0],
                             use->variant % 3 == DIFF_BY_LINE ? PROFILE_CODE : 0, &use->error);
    if (done)
        tabulate_diff_rows(&diff, use->variant % 3, METRIC_CYCLES, use->table);
    diff_free(&diff);
    return done;
}

static bool paths(struct use *use)
{
    struct program program;
    struct policies policies = {.options = {.threshold = 2, .period = 9, .cache = 3, .unroll = 2}};
    bool done = program_build(&program, &use->subject, false, &use->error) &&
                profile_with_policies(&program, &policies, DEFAULT_MAX_PATHS, &use->error);
    if (done) {
        struct flows flows = judge_flows(&program);
        if (use->variant % 2)
            tabulate_flows(&flows, PATHS_BY_PATH, use->table);
        else
            tabulate_contest(&flows, &policies, false, use->table);
        flows_free(&flows);
    }
    policies_free(&policies);
    program_free(&program);
    return done;
}

static bool correlate(struct use *use)
{
    struct profile profile = {0};
    bool done = profile_train(&profile, &use->subject, DEFAULT_DEPTH, &use->error);
    if (done)
        tabulate_correlation(&profile, &(struct correlation_view){.by_path = use->variant % 2},
                             use->table);
    profile_free(&profile);
    return done;
}

static bool export(struct use *use)
{
    static const struct compiler_format *const formats[] = {&bolt_format, &llvm_sample_format,
                                                            &llvm_profgen_format, &gcc_afdo_format};
    struct compiler_profile profile = {formats[use->variant % COUNT_OF(formats)], .out = nowhere()};
    bool done = compiler_profile_add(&profile, &use->subject, &use->error);
    if (done)
        compiler_profile_write(&profile);
    compiler_profile_free(&profile);
    return done;
}

/* ChampSim's format is left out: it has a record for each instruction that a trace claims. */
static bool convert_it(struct use *use)
{
    static const struct converter *const converters[] = {&native_converter, &text_converter,
                                                         &sbbt_converter, &bt9_converter};
    struct conversion conversion = {.reader = use->subject.reader,
                                    .source_path = use->subject.name,
                                    .path = "/dev/null",
                                    .level = 1};
    bool done = convert(converters[use->variant % COUNT_OF(converters)], &conversion, &use->error);
    conversion_free(&conversion);
    return done;
}

static bool place_accesses(struct use *use)
{
    struct bough_pass_options options = {.size = sizeof options, .with_accesses = true};
    struct bough_pass *pass = bough_pass_open(use->subject.reader, &options, &use->error);
    const struct bough_batch *batch;
    bool ok = pass;
    while (ok && (ok = bough_pass_next(pass, &batch, &use->error)) && batch)
        for (size_t i = 0; i < batch->access_count; i++)
            if (batch->accesses[i].event > batch->count)
                abort();
    bough_pass_close(pass);
    return ok;
}

void use_trace(const char *path, const char *format, uint32_t choice)
{
    static bool (*const uses[])(struct use *) = {
        info,   dump,      branches,  phases,        memory_phases, phases_and_misses,
        report, diff,      paths,     correlate,     export,        convert_it,
        paths,  functions, functions, place_accesses};
    struct use use = {.variant = choice / COUNT_OF(uses)};
    struct bough_reader *reader = bough_reader_open(path, format, BOUGH_OPEN_PARTIAL, &use.error);
    if (!reader) {
        check_refusal(&use.error);
        return;
    }
    subject_init(&use.subject, path, reader, &(struct filter){0});
    use.subject.workers = 0;
    use.table = table_for(choice >> 16);
    if (uses[choice % COUNT_OF(uses)](&use)) {
        close_table(use.table);
    } else {
        check_refusal(&use.error);
        render_abandon(use.table);
    }
    subject_close(&use.subject);
}
