#include "analysis/diff/gate.h"
#include "analysis/diff/path_diff.h"
#include "analysis/diff/views.h"
#include "base/text.h"
#include "cli/flow_view.h"
#include "cli/messages.h"
#include "cli/output_stream.h"
#include "cli/report_view.h"
#include "report/advice.h"
#include "report/page/diff_page.h"
#include "symbols/names.h"
#include "trace/parts.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum {
    OPTION_FAIL_ABOVE = FIRST_LONG_OPTION,
    OPTION_PATHS,
    OPTION_BY,
    OPTION_HTML,
    MOST_OFFENDERS = 5
};

static const struct argp_option options[] = {
    {"fail-above", OPTION_FAIL_ABOVE, "[METRIC=]PERCENT", 0,
     "Exit with 1 if mispredicts (the default), instructions or cycles rose by more than this; may "
     "be repeated",
     0},
    {"by", OPTION_BY, "PLACE", 0, "A row for each branch (the default), function, line or part", 0},
    {"html", OPTION_HTML, "FILE", 0, "Also write a page with the two runs side by side", 0},
    {"granularity", 'g', "N", 0, "Executions in a sample, for counting phases (1000)", 0},
    {"paths", OPTION_PATHS, NULL, 0, "Show how the hot paths move, in place of the branches", 0},
    {0},
};

static ARRAY(struct gate {
    enum metric metric;
    double percent;
}) gates;
static uint32_t granularity = 1000;
static enum diff_rows rows;
static const char *html_path;
static struct output page = {.fd = -1};
static bool has_chosen_rows, of_paths, by_part;

static void add_gate(const char *value)
{
    const char *equals = strchr(value, '=');
    char *name = format_string("%.*s", equals ? (int)(equals - value) : 0, value);
    enum metric metric = equals ? parse_metric("--fail-above", name) : METRIC_MISPREDICTS;
    free(name);
    *array_push(&gates) =
        (struct gate){metric, parse_amount("--fail-above", equals ? equals + 1 : value, "%")};
}

static enum diff_rows parse_rows(const char *value)
{
    static const char *const names[] = {
        [DIFF_BY_BRANCH] = "branch", [DIFF_BY_FUNCTION] = "function", [DIFF_BY_LINE] = "line"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(value, names[i]) == 0)
            return (enum diff_rows)i;
    usage_error("--by takes branch, function, line or part, not '%s'", value);
}

static void take_option(int key, const char *value)
{
    if (key == OPTION_BY)
        has_chosen_rows = !(by_part = strcmp(value, "part") == 0);
    if (key == OPTION_FAIL_ABOVE)
        add_gate(value);
    else if (key == OPTION_BY && has_chosen_rows)
        rows = parse_rows(value);
    else if (key == OPTION_HTML)
        html_path = value;
    else if (key == OPTION_PATHS)
        of_paths = true;
    else if (key == 'g')
        granularity = (uint32_t)parse_count("-g", value, 1, MAX_GRANULARITY);
}

static void warn_of_differences(const struct subject *before, const struct subject *after)
{
    if (cpus_differ(before, after))
        print_message("warning: the CPUs differ (%s; %s), so libraries may have run other code",
                      subject_note(before, "cpu"), subject_note(after, "cpu"));
    char *features = features_that_differ(before, after);
    if (features)
        print_message("warning: the runs saw different CPU features (%s), so libraries may have "
                      "run other code; record both with the same --features",
                      features);
    free(features);
    if (c_libraries_differ(before, after))
        print_message("warning: the C libraries differ; --module can leave them out");
    const struct subject *sides[] = {before, after};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const struct bough_summary *summary = bough_reader_summary(sides[i]->reader);
        if (!summary->complete && !summary->cut_short)
            print_message("warning: %s is incomplete; 'bough info' says why", sides[i]->name);
    }
}

static void name_branches(const struct diff *diff)
{
    struct locator *locator = diff->after.match.subject->locator;
    uint64_t rise = diff->after.mispredicts - diff->before.mispredicts;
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

static void name_places(const struct diff *diff, enum metric metric, bool by_line)
{
    double rise = (double)(side_total(&diff->after, metric) - side_total(&diff->before, metric));
    place_list places = diff_places(diff, by_line, metric);
    for (size_t i = 0, named = 0; i < places.count && named < MOST_OFFENDERS; i++) {
        const struct compared_place *place = &places.items[i];
        if (change_in(place, metric) < rise / 20 || (by_line && !place->lines[NEW]))
            continue;
        char *name = short_name(place->function),
             *why = metric == METRIC_CYCLES ? describe_change(place) : copy_string("");
        char *line =
            by_line ? format_string("%s:%u in ", place->file, place->lines[NEW]) : copy_string("");
        print_message("%s%s: %s more %s%s%s", line, name,
                      with_commas((uint64_t)llround(change_in(place, metric))).text,
                      metric_name(metric), *why ? ": " : "", why);
        free(name);
        free(why);
        free(line);
        named++;
    }
    free(places.items);
}

/* Free it. */
static char *describe_gate(const struct diff *diff, const struct gate *gate)
{
    bool fails = diff_exceeds(diff, gate->metric, gate->percent);
    const char *part = diff->after.match.subject->filter.part;
    return format_string(
        "gate %s%s%s: %s %s from %s to %s, %s than %g%%", fails ? "failed" : "passed",
        part ? " in part " : "", part ? part : "",
        gate->metric == METRIC_MISPREDICTS ? "mispredictions" : metric_name(gate->metric),
        fails ? "rose" : "went", with_commas(side_total(&diff->before, gate->metric)).text,
        with_commas(side_total(&diff->after, gate->metric)).text,
        fails ? "by more" : "a rise of no more", gate->percent);
}

static int judge(const struct diff *diff)
{
    int status = EXIT_SUCCESS;
    for (const struct gate *gate = gates.items; gate && gate < gates.items + gates.count; gate++) {
        if (!diff_exceeds(diff, gate->metric, gate->percent))
            continue;
        status = EXIT_GATE_FAILED;
        char *verdict = describe_gate(diff, gate);
        print_message("%s", verdict);
        free(verdict);
        if (gate->metric == METRIC_MISPREDICTS) {
            name_branches(diff);
            continue;
        }
        name_places(diff, gate->metric, false);
        if (diff->after.profile.code.instructions.count > 0)
            name_places(diff, gate->metric, true);
    }
    return status;
}

/* A pull request, or a gate on time, is about functions and lines before it is about branches. */
static bool tells_of_time(const struct arguments *arguments)
{
    bool tells = arguments->render.format == FORMAT_MARKDOWN;
    for (size_t i = 0; i < gates.count; i++)
        tells |= gates.items[i].metric != METRIC_MISPREDICTS;
    return tells;
}

static void tabulate(const struct diff *diff, const struct arguments *arguments,
                     struct table *table)
{
    enum metric metric = gates.count && gates.items[0].metric != METRIC_MISPREDICTS
                             ? gates.items[0].metric
                             : METRIC_CYCLES;
    for (size_t i = 0; i < gates.count && arguments->render.format == FORMAT_MARKDOWN; i++) {
        char *verdict = describe_gate(diff, &gates.items[i]);
        table_remark(table, "%s The %s.",
                     diff_exceeds(diff, gates.items[i].metric, gates.items[i].percent) ? "❌" : "✅",
                     verdict);
        free(verdict);
    }
    summarise_diff(diff, table);
    if (has_chosen_rows || !table->for_people || !tells_of_time(arguments)) {
        tabulate_diff_rows(diff, rows, metric, table);
        return;
    }
    table->limit = arguments->top_given ? table->limit : DEFAULT_TOP / 2;
    tabulate_diff_rows(diff, DIFF_BY_FUNCTION, metric, table);
    tabulate_diff_rows(diff, DIFF_BY_LINE, metric, table);
}

static bool compare_and_check(struct diff *diff, struct subject *before, struct subject *after,
                              const struct arguments *arguments, struct bough_error *error)
{
    bool has_code = bough_reader_summary(before->reader)->facts &
                    bough_reader_summary(after->reader)->facts & BOUGH_INSTRUCTIONS;
    bool with_lines = rows == DIFF_BY_LINE || (has_code && tells_of_time(arguments));
    unsigned parts = html_path ? PROFILE_CONTEXTS | PROFILE_CODE : with_lines ? PROFILE_CODE : 0;
    bool done = compare_runs(diff, before, after, granularity, parts, error) &&
                (!gates.count || runs_can_be_gated(before, after, error));
    for (size_t i = 0; done && i < gates.count; i++)
        done = metric_can_be_gated(before, after, gates.items[i].metric, error);
    return done;
}

static int compare(struct subject *before, struct subject *after, const struct arguments *arguments)
{
    struct bough_error error;
    struct diff diff;
    bool done = compare_and_check(&diff, before, after, arguments, &error) &&
                (!html_path || write_diff_page(&page, &diff, &error));
    struct table *table = render_open(stdout, &arguments->render);
    if (done) {
        warn_of_differences(before, after);
        tabulate(&diff, arguments, table);
    }
    int status = finish_table(table, done, &error);
    if (status == EXIT_SUCCESS)
        status = judge(&diff);
    diff_free(&diff);
    return status;
}

/* Says at once why a gate fails, while the part's branches and lines are at hand. */
static bool compare_part(struct compared_part *part, const struct arguments *arguments,
                         struct bough_error *error)
{
    struct arguments narrowed = *arguments;
    narrowed.filter.part = part->name;
    struct subject before = {0}, after = {0};
    bool done = open_subject(&before, &narrowed, arguments->operands[OLD], error) &&
                open_subject(&after, &narrowed, arguments->operands[NEW], error);
    if (done) {
        struct diff diff;
        done = compare_and_check(&diff, &before, &after, arguments, error);
        for (int metric = 0; done && metric < METRIC_COUNT; metric++) {
            part->totals[OLD][metric] = side_total(&diff.before, metric);
            part->totals[NEW][metric] = side_total(&diff.after, metric);
        }
        part->fails_gate = done && judge(&diff) != EXIT_SUCCESS;
        diff_free(&diff);
    }
    subject_close(&before);
    subject_close(&after);
    return done;
}

typedef ARRAY(struct compared_part) part_list;

static part_list match_parts(const struct parts parts[SIDES])
{
    part_list list = {0};
    for (int side = OLD; side < SIDES; side++) {
        for (size_t i = 0; i < parts[side].list.count; i++) {
            const char *name = parts[side].list.items[i].name;
            bool is_old = parts_find(&parts[OLD], name);
            if (side == OLD || !is_old)
                *array_push(&list) = (struct compared_part){
                    .name = name, .known = {is_old, parts_find(&parts[NEW], name)}};
        }
    }
    return list;
}

/* A new part has no baseline yet, but one that has gone must not pass for that. */
static bool parts_can_be_gated(const struct parts parts[SIDES], char **paths,
                               struct bough_error *error)
{
    for (size_t i = 0; i < parts[OLD].list.count; i++)
        if (!parts_find(&parts[NEW], parts[OLD].list.items[i].name))
            return fail(error,
                        "%s: has no part '%s', so the gate cannot judge; choose one with --part, "
                        "or record a new baseline",
                        paths[NEW], parts[OLD].list.items[i].name);
    return parts[OLD].list.count > 0 ||
           fail(error, "%s: has no parts, so the gate cannot judge; record both with --markers",
                paths[OLD]);
}

static int compare_parts(const struct parts parts[SIDES], const struct arguments *arguments)
{
    struct bough_error error;
    part_list list = match_parts(parts);
    bool done = !gates.count || parts_can_be_gated(parts, arguments->operands, &error),
         fails = false;
    for (size_t i = 0; done && i < list.count; i++) {
        struct compared_part *part = &list.items[i];
        done = !part->known[OLD] || !part->known[NEW] || compare_part(part, arguments, &error);
        fails |= part->fails_gate;
    }
    struct table *table = render_open(stdout, &arguments->render);
    if (done)
        tabulate_part_diff(list.items, list.count, table);
    int status = finish_table(table, done, &error);
    free(list.items);
    return status == EXIT_SUCCESS && fails ? EXIT_GATE_FAILED : status;
}

static bool can_be_reopened(const struct arguments *arguments)
{
    struct stat old, new;
    return stat(arguments->operands[OLD], &old) == 0 && S_ISREG(old.st_mode) &&
           stat(arguments->operands[NEW], &new) == 0 && S_ISREG(new.st_mode);
}

/* Runs that have parts are compared part by part, unless other rows or one part are asked for. */
static int compare_subjects(struct subject *before, struct subject *after,
                            const struct arguments *arguments)
{
    struct bough_error error;
    struct parts parts[SIDES] = {0};
    int status;
    if (!parts_load(&parts[OLD], before->reader, &error) ||
        !parts_load(&parts[NEW], after->reader, &error)) {
        status = print_error(&error);
    } else if (!by_part && (parts[OLD].list.count == 0 || has_chosen_rows || html_path ||
                            arguments->filter.part)) {
        status = compare(before, after, arguments);
    } else if (!can_be_reopened(arguments)) {
        error_set(&error, "parts are read one at a time, so both traces must be files; or choose "
                          "one with --part");
        status = print_error(&error);
    } else {
        warn_of_differences(before, after);
        status = compare_parts(parts, arguments);
    }
    parts_free(&parts[OLD]);
    parts_free(&parts[NEW]);
    return status;
}

static int compare_paths(const struct arguments *arguments)
{
    if (gates.count || arguments->predictor || has_chosen_rows)
        usage_error("--paths counts no mispredictions; drop --fail-above, --by and -p");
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
    if (by_part && (of_paths || arguments->filter.part))
        usage_error("--by part compares all parts; drop --part and --paths");
    if (html_path && (of_paths || by_part))
        usage_error("--html compares functions and lines; drop --paths and --by part");
    if (html_path && strcmp(html_path, "-") == 0)
        usage_error("--html - would mix the page with the table; name a file");
    if (of_paths)
        return compare_paths(arguments);
    will_write(html_path, OUTPUT_OTHER);
    struct bough_error error;
    struct subject before = {0}, after = {0};
    int status = (!html_path || page_open(&page, html_path, &error)) &&
                         open_subject(&before, arguments, paths[0], &error) &&
                         open_subject(&after, arguments, paths[1], &error)
                     ? compare_subjects(&before, &after, arguments)
                     : print_error(&error);
    output_close(&page);
    subject_close(&before);
    subject_close(&after);
    return status;
}

const struct command command_diff = {
    .name = "diff",
    .summary = "Compare two builds or two inputs, and gate on the change",
    .operands = "OLD NEW",
    .help =
        "Compares two traces by cycles, mispredictions, bias and phases. Code is matched across "
        "rebuilds, moved folders and shifted lines. Both traces are simulated whole.\v"
        "Examples:\n"
        "  bough diff sorted.bough shuffled.bough\n"
        "  bough diff --fail-above cycles=2 --format markdown baseline.bough trace.bough\n"
        "  bough diff --fail-above 5 --module app baseline.bough trace.bough",
    .traits = VIEWS_TRACE | MODELS_CORE | SAMPLES_RUN,
    .options = options,
    .take_option = take_option,
    .run = run,
};
