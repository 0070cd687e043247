#include "report/export/export.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/output_stream.h"
#include "cli/view.h"
#include "report/export/simpoint.h"

enum { OPTION_TO = FIRST_LONG_OPTION, OPTION_INTERVAL, OPTION_CLUSTERS };

static const struct argp_option options[] = {
    {"to", OPTION_TO, "FORMAT", 0, "bolt, llvm-sample, callgrind or simpoint", 0},
    {"output", 'o', "FILE", 0, "Where to write it; - for standard output", 0},
    {NULL, 0, NULL, 0, "For simpoint, which also writes FILE.simpoints and FILE.weights:", 1},
    {"interval", OPTION_INTERVAL, "N", 0, "Instructions in an interval (chosen for the run)", 0},
    {"clusters", OPTION_CLUSTERS, "N", 0, "The most clusters to try (30)", 0},
    {0},
};

static const struct format {
    const char *name;
    profile_writer *write; /* NULL for SimPoint's files. */
} formats[] = {{"bolt", write_bolt_profile},
               {"llvm-sample", write_sample_profile},
               {"callgrind", write_callgrind_profile},
               {"simpoint", NULL}},
  *format;

static const char *output_path;
static struct cluster_options clustering_options;

static void take_option(int key, const char *value)
{
    if (key == 'o') {
        output_path = value;
    } else if (key == OPTION_INTERVAL) {
        clustering_options.interval = parse_count("--interval", value, 1, INT64_MAX);
    } else if (key == OPTION_CLUSTERS) {
        clustering_options.most_clusters = parse_count("--clusters", value, 1, MOST_CLUSTERS);
    } else {
        for (format = formats; strcmp(format->name, value) != 0; format++)
            if (format == &formats[COUNT_OF(formats) - 1])
                usage_error("--to takes bolt, llvm-sample, callgrind or simpoint, not '%s'", value);
    }
}

static bool export_profile(struct subject *subject, struct bough_error *error)
{
    struct output_stream file;
    struct coverage coverage = {0};
    bool done = output_stream_open(&file, output_path, error) &&
                format->write(file.stream, subject, &coverage, error) &&
                output_stream_flush(&file, error) && output_publish(&file.output, error);
    output_stream_close(&file);
    if (done)
        print_message("mapped %.1f%% of the run%s%s",
                      100.0 * (double)coverage.mapped / (double)coverage.total,
                      coverage.module ? ", to " : "", coverage.module ? coverage.module : "");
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
    if (format->write && (clustering_options.interval || clustering_options.most_clusters))
        usage_error("--interval and --clusters are for --to simpoint");
    if (!format->write && strcmp(output_path, "-") == 0)
        usage_error("--to simpoint writes three files; give -o a name");
    if (!format->write && filter_picks_sites(&arguments->filter))
        usage_error("--to simpoint describes whole threads; drop --module and --function");
}

static int run(const struct arguments *arguments)
{
    check_usage(arguments);
    struct bough_error error;
    struct subject subject;
    bool done = open_subject(&subject, arguments, trace_operand(arguments), &error) &&
                (format->write ? export_profile : export_simpoints)(&subject, &error);
    subject_close(&subject);
    return done ? EXIT_SUCCESS : print_error(&error);
}

const struct command command_export = {
    .name = "export",
    .summary = "Write a profile for BOLT, clang, KCachegrind or SimPoint",
    .operands = "--to FORMAT -o FILE [TRACE]",
    .help =
        "Writes the run's exact counts in another tool's format, and says what share of the run "
        "they cover. A profile for BOLT or clang is of one module: the busiest program, unless "
        "--module names another.\v"
        "Examples:\n"
        "  bough export --to bolt -o app.pa\n"
        "  bough export --to llvm-sample -o app.prof\n"
        "  bough export --to callgrind -o callgrind.out\n"
        "  bough export --to simpoint --interval 10000000 -o app.bb",
    .traits = TAKES_INPUT_OPTIONS | TAKES_FILTERS,
    .options = options,
    .take_option = take_option,
    .run = run,
};
