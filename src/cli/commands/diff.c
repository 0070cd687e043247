#include "analysis/diff/diff.h"
#include "analysis/diff/gate.h"
#include "analysis/diff/path_diff.h"
#include "base/text.h"
#include "cli/flow_view.h"
#include "cli/messages.h"
#include "cli/report_view.h"
#include "report/advice.h"

#include <math.h>
#include <string.h>

enum { OPTION_FAIL_ABOVE = FIRST_LONG_OPTION, OPTION_PATHS, MOST_OFFENDERS = 5 };

static const struct argp_option options[] = {
    {"fail-above", OPTION_FAIL_ABOVE, "PERCENT", 0,
     "Exit with 1 if mispredictions rose by more than this", 0},
    {"granularity", 'g', "N", 0, "Executions in a sample, for counting phases (1000)", 0},
    {"predictor", 'p', "SPEC", 0, "Simulate this predictor instead of the default model", 0},
    {"paths", OPTION_PATHS, NULL, 0, "Show how the hot paths move, in place of the branches", 0},
    {0},
};

static double allowed_percent = NAN;
static uint32_t granularity = 1000;
static const char *predictor;
static bool of_paths;

static void take_option(int key, const char *value)
{
    if (key == OPTION_FAIL_ABOVE)
        allowed_percent = parse_amount("--fail-above", value, "%");
    else if (key == OPTION_PATHS)
        of_paths = true;
    else if (key == 'g')
        granularity = (uint32_t)parse_count("-g", value, 1, MAX_GRANULARITY);
    else
        predictor = value;
}

static void warn_of_differences(const struct subject *before, const struct subject *after)
{
    if (cpus_differ(before, after))
        print_message("warning: the CPUs differ (%s; %s), so libraries may have run other code",
                      subject_note(before, "cpu"), subject_note(after, "cpu"));
    if (c_libraries_differ(before, after))
        print_message("warning: the C libraries differ; --module can leave them out");
    const struct subject *sides[] = {before, after};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const struct bough_summary *summary = bough_reader_summary(sides[i]->reader);
        if (!summary->complete && !summary->cut_short)
            print_message("warning: %s is incomplete; 'bough info' says why", sides[i]->name);
    }
}

static void name_offenders(const struct diff *diff)
{
    struct locator *locator = diff->after.match.subject->locator;
    uint64_t rise = diff->after.mispredicts - diff->before.mispredicts;
    print_message("gate failed: mispredictions rose from %s to %s, by more than %g%%",
                  with_commas(diff->before.mispredicts).text,
                  with_commas(diff->after.mispredicts).text, allowed_percent);
    for (size_t i = 0, named = 0; i < diff->rows.count && named < MOST_OFFENDERS; i++) {
        const struct diff_row *row = &diff->rows.items[i];
        if (row->change <= 0 || (named > 0 && (uint64_t)row->change < rise / 100))
            continue;
        char *line = describe_line(locator, row->after->site);
        const char *function = locator_symbol(locator, row->after->site);
        print_message("%s: %s more mispredictions%s%s", line, with_commas(row->change).text,
                      *function ? " in " : "", function);
        free(line);
        named++;
    }
}

static int compare(struct subject *before, struct subject *after, struct miss_model *model,
                   const struct arguments *arguments)
{
    struct bough_error error;
    struct diff diff;
    bool is_gate = !isnan(allowed_percent);
    bool done = compare_runs(&diff, before, after, model, granularity, &error) &&
                (!is_gate || runs_can_be_gated(before, after, &error));
    struct table *table = render_open(stdout, &arguments->render);
    if (done) {
        warn_of_differences(before, after);
        tabulate_diff(&diff, table);
    }
    int status = finish_table(table, done, &error);
    if (status == EXIT_SUCCESS && is_gate && diff_exceeds(&diff, allowed_percent)) {
        name_offenders(&diff);
        status = EXIT_GATE_FAILED;
    }
    diff_free(&diff);
    return status;
}

static int compare_paths(const struct arguments *arguments)
{
    if (!isnan(allowed_percent) || predictor)
        usage_error("--paths counts no mispredictions; drop --fail-above and -p");
    struct bough_error error;
    struct profiled_trace before, after = {0};
    bool done = open_profiled(&before, arguments, arguments->operands[0], NULL, &error) &&
                open_profiled(&after, arguments, arguments->operands[1], NULL, &error);
    struct table *table = render_open(stdout, &arguments->render);
    if (done)
        tabulate_path_diff(&before.flows, &after.flows, table);
    int status = finish_table(table, done, &error);
    if (done)
        warn_if_nothing_selected(&after.subject);
    close_profiled(&before);
    close_profiled(&after);
    return status;
}

static int run(const struct arguments *arguments)
{
    char **paths = arguments->operands;
    if (arguments->operand_count != 2)
        usage_error("diff takes two traces, OLD and NEW");
    if (strcmp(paths[0], "-") == 0 && strcmp(paths[1], "-") == 0)
        usage_error("only one trace can come from standard input");
    if (of_paths)
        return compare_paths(arguments);
    struct bough_error error;
    struct subject before = {0}, after = {0};
    struct miss_model *model = miss_model_open(predictor, &error);
    int status = model && open_subject(&before, arguments, paths[0], &error) &&
                         open_subject(&after, arguments, paths[1], &error)
                     ? compare(&before, &after, model, arguments)
                     : print_error(&error);
    subject_close(&before);
    subject_close(&after);
    if (model)
        model->close(model);
    return status;
}

const struct command command_diff = {
    .name = "diff",
    .summary = "Compare two builds or two inputs, branch by branch",
    .operands = "OLD NEW",
    .help = "Compares two traces by mispredictions, bias and phases. Branches are matched across "
            "rebuilds, moved folders and shifted lines. Both traces are simulated whole.\v"
            "Examples:\n"
            "  bough diff sorted.bough shuffled.bough\n"
            "  bough diff --fail-above 5 --module app baseline.bough trace.bough",
    .traits = VIEWS_TRACE,
    .options = options,
    .take_option = take_option,
    .run = run,
};
