#include "report/export/export.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/output_stream.h"
#include "cli/view.h"
#include "report/export/simpoint.h"
#include "report/export/viewers.h"

enum {
    OPTION_TO = FIRST_LONG_OPTION,
    OPTION_INTERVAL,
    OPTION_CLUSTERS,
    OPTION_METRIC,
    OPTION_INLINE
};

#define FORMAT_NAMES                                                                               \
    "folded, pprof, trace-event, callgrind, bolt, llvm-sample, llvm-profgen, gcc-afdo or simpoint"

static const struct argp_option options[] = {
    {"to", OPTION_TO, "FORMAT", 0, FORMAT_NAMES, 0},
    {"output", 'o', "FILE", 0, "Where to write it; - for standard output", 0},
    {"metric", OPTION_METRIC, "METRIC", 0,
     "For folded, pprof and trace-event: cycles (the default), instructions or mispredicts", 0},
    {"inline", OPTION_INLINE, NULL, 0, "For folded: inlined functions as frames", 0},
    {NULL, 0, NULL, 0, "For simpoint, which also writes FILE.simpoints and FILE.weights:", 1},
    {"interval", OPTION_INTERVAL, "N", 0, "Instructions in an interval (chosen for the run)", 0},
    {"clusters", OPTION_CLUSTERS, "N", 0, "The most clusters to try (30)", 0},
    {0},
};

enum format_kind { FOR_COMPILER, FOR_VIEWER, TIMELINE, SIMPOINTS };

static const struct format {
    const char *name;
    enum format_kind kind;
    unsigned parts; /* Of the profile that it shows. */
    const struct compiler_format *compiler;
    viewer_writer *show;
} formats[] = {{"bolt", FOR_COMPILER, .compiler = &bolt_format},
               {"llvm-sample", FOR_COMPILER, .compiler = &llvm_sample_format},
               {"llvm-profgen", FOR_COMPILER, .compiler = &llvm_profgen_format},
               {"gcc-afdo", FOR_COMPILER, .compiler = &gcc_afdo_format},
               {"callgrind", FOR_VIEWER, .show = write_callgrind,
                .parts = PROFILE_CONTEXTS | PROFILE_CODE | PROFILE_CALL_SITES | PROFILE_JUMPS},
               {"folded", FOR_VIEWER, .show = write_folded_stacks, .parts = PROFILE_CONTEXTS},
               {"pprof", FOR_VIEWER, .show = write_pprof, .parts = PROFILE_CONTEXTS},
               {"trace-event", .kind = TIMELINE},
               {"simpoint", .kind = SIMPOINTS}},
  *format;
static enum metric metric = METRIC_COUNT;
static bool shows_inlined;
static const char *output_path;
static struct cluster_options clustering_options;

static void take_option(int key, const char *value)
{
    if (key == 'o') {
        output_path = value;
    } else if (key == OPTION_METRIC) {
        metric = parse_metric("--metric", value);
    } else if (key == OPTION_INLINE) {
        shows_inlined = true;
    } else if (key == OPTION_INTERVAL) {
        clustering_options.interval = parse_count("--interval", value, 1, INT64_MAX);
    } else if (key == OPTION_CLUSTERS) {
        clustering_options.most_clusters = parse_count("--clusters", value, 1, MOST_CLUSTERS);
    } else {
        for (format = formats; strcmp(format->name, value) != 0; format++)
            if (format == &formats[COUNT_OF(formats) - 1])
                usage_error("--to takes " FORMAT_NAMES ", not '%s'", value);
    }
}

/* Callgrind's counts are exact, so those that stand in for them are too. */
static bool show_profile(FILE *out, struct subject *subject, bool exact, struct coverage *coverage,
                         struct bough_error *error)
{
    struct cost_profile profile = {0};
    struct profile_request request = {format->parts | (shows_inlined ? PROFILE_INLINED : 0),
                                      .exact = exact || format->parts & PROFILE_CALL_SITES};
    bool done =
        check_metric(subject, metric, error) && profile_costs(&profile, subject, &request, error);
    char *complaint = done ? filter_complaint(&subject->filter, subject->locator) : NULL;
    if (complaint)
        done = fail(error, "%s: %s", subject->name, complaint);
    if (done && profile.windows && metric != METRIC_INSTRUCTIONS)
        print_message("misses (±%.0f%%) and cycles (±%.0f%%) are sampled; --exact simulates it all",
                      ceil(100 * profile.misses_error), ceil(100 * profile.cycles_error));
    if (done && subject_instructions(subject))
        *coverage = (struct coverage){cost_of(&profile.total, METRIC_INSTRUCTIONS),
                                      subject_instructions(subject), NULL};
    if (done)
        format->show(out, &profile, metric);
    free(complaint);
    cost_profile_free(&profile);
    return done;
}

static bool write_profile(FILE *out, struct subject *subject, bool exact, struct coverage *coverage,
                          struct bough_error *error)
{
    *coverage = (struct coverage){1, 1, NULL};
    return format->kind == TIMELINE ? write_trace_events(out, subject, metric, exact, error)
                                    : show_profile(out, subject, exact, coverage, error);
}

/* Closes the file, and gives it its name if the work was `done`. */
static bool publish(struct output_stream *file, bool done, const struct coverage *coverage,
                    struct bough_error *error)
{
    done = done && output_stream_flush(file, error) && output_publish(&file->output, error);
    output_stream_close(file);
    if (done)
        print_message("mapped %.1f%% of the run%s%s",
                      100.0 * (double)coverage->mapped / (double)coverage->total,
                      coverage->module ? ", to " : "", coverage->module ? coverage->module : "");
    return done;
}

static bool export_profile(struct subject *subject, bool exact, struct bough_error *error)
{
    struct output_stream file;
    struct coverage coverage = {0};
    bool done = output_stream_open(&file, output_path, error) &&
                write_profile(file.stream, subject, exact, &coverage, error);
    return publish(&file, done, &coverage, error);
}

static bool export_for_compiler(const struct arguments *arguments, struct bough_error *error)
{
    struct output_stream file;
    bool done = output_stream_open(&file, output_path, error);
    struct compiler_profile profile = {format->compiler, .out = file.stream};
    for (int i = 0; done && i < MAX(arguments->operand_count, 1); i++) {
        struct subject subject;
        const char *path =
            arguments->operand_count ? arguments->operands[i] : trace_operand(arguments);
        done = open_subject(&subject, arguments, path, error) &&
               compiler_profile_add(&profile, &subject, error);
        subject_close(&subject);
    }
    if (done)
        compiler_profile_write(&profile);
    done = publish(&file, done, &profile.coverage, error);
    compiler_profile_free(&profile);
    return done;
}

static bool export_simpoints(struct subject *subject, struct bough_error *error)
{
    static const char *const suffixes[] = {"", ".simpoints", ".weights"};
    struct output_stream files[COUNT_OF(suffixes)] = {0};
    struct intervals intervals = {0};
    struct clustering clustering = {0};
    bool done = true;
    for (size_t i = 0; done && i < COUNT_OF(files); i++) {
        char *path = format_string("%s%s", output_path, suffixes[i]);
        done = output_stream_open(&files[i], path, error);
        free(path);
    }
    struct simpoint_files streams = {files[0].stream, files[1].stream, files[2].stream};
    done = done &&
           write_simpoints(&streams, subject, &clustering_options, &intervals, &clustering, error);
    for (size_t i = 0; done && i < COUNT_OF(files); i++)
        done = output_stream_flush(&files[i], error);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        done = done && output_publish(&files[i].output, error);
        output_stream_close(&files[i]);
    }
    if (done)
        print_message("mapped 100%% of the run, to %s intervals of %s %s and %zu points",
                      with_commas(intervals.list.count).text, with_commas(intervals.length).text,
                      intervals.in_instructions ? "instructions" : "conditional branches",
                      clustering.clusters.count);
    free(intervals.list.items);
    clustering_free(&clustering);
    return done;
}

static void check_usage(const struct arguments *arguments)
{
    if (!format || !output_path)
        usage_error("give a format and a file, such as --to bolt -o app.bolt.txt");
    if (metric != METRIC_COUNT && format->kind != TIMELINE && format->parts != PROFILE_CONTEXTS)
        usage_error("--metric is for --to folded, pprof and trace-event");
    if (shows_inlined && format->show != write_folded_stacks)
        usage_error("--inline is for --to folded");
    if (format->kind != SIMPOINTS &&
        (clustering_options.interval || clustering_options.most_clusters))
        usage_error("--interval and --clusters are for --to simpoint");
    if (format->kind == SIMPOINTS && strcmp(output_path, "-") == 0)
        usage_error("--to simpoint writes three files; give -o a name");
    if (format->kind == SIMPOINTS && filter_picks_sites(&arguments->filter))
        usage_error("--to simpoint describes whole threads; drop --module and --function");
}

static int run(const struct arguments *arguments)
{
    check_usage(arguments);
    struct bough_error error;
    if (format->kind == FOR_COMPILER)
        return export_for_compiler(arguments, &error) ? EXIT_SUCCESS : print_error(&error);
    struct subject subject;
    bool done = open_subject(&subject, arguments, trace_operand(arguments), &error) &&
                (format->kind == SIMPOINTS ? export_simpoints(&subject, &error)
                                           : export_profile(&subject, arguments->exact, &error));
    subject_close(&subject);
    return done ? EXIT_SUCCESS : print_error(&error);
}

const struct command command_export = {
    .name = "export",
    .summary = "Write a profile for a viewer, a compiler, BOLT or SimPoint",
    .operands = "--to FORMAT -o FILE [TRACE...]",
    .help = "Writes the run's costs in another tool's format, and says what share of the run "
            "they cover. A profile for BOLT or a compiler adds up several traces, and is of one "
            "module: the busiest program, unless "
            "--module names another.\v"
            "Examples:\n"
            "  bough export --to folded -o - | flamegraph.pl >app.svg\n"
            "  bough export --to trace-event -o app.json\n"
            "  bough export --to bolt -o app.pa\n"
            "  bough export --to llvm-sample -o app.prof\n"
            "  bough export --to gcc-afdo -o app.afdo first.bough second.bough\n"
            "  bough export --to callgrind -o callgrind.out\n"
            "  bough export --to simpoint --interval 10000000 -o app.bb",
    .traits = TAKES_INPUT_OPTIONS | TAKES_FILTERS | MODELS_CORE | SAMPLES_RUN,
    .options = options,
    .take_option = take_option,
    .run = run,
};
