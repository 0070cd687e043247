#include "formats/convert.h"

#include "analysis/pass.h"
#include "cli/messages.h"
#include "cli/output_stream.h"
#include "cli/view.h"
#include "formats/open.h"
#include "report/export/champsim_code.h"
#include "report/export/champsim_cuts.h"

#include <string.h>
#include <unistd.h>

enum {
    OPTION_TO = FIRST_LONG_OPTION,
    OPTION_LEVEL,
    OPTION_SIMPOINTS,
    OPTION_INTERVAL,
    OPTION_CLUSTERS,
    OPTION_WARMUP
};

static const struct argp_option options[] = {
    {"to", OPTION_TO, "FORMAT", 0, "bough, text, sbbt, bt9 or champsim", 0},
    {"output", 'o', "FILE", 0, "Where to write it; - for standard output", 0},
    {"level", OPTION_LEVEL, "N", 0, "For bough: zstd's compression level, 1 to 22", 0},
    {"simpoints", OPTION_SIMPOINTS, NULL, 0,
     "For champsim: write a trace for each simulation point, and a list of their weights", 1},
    {"interval", OPTION_INTERVAL, "N", 0, "Instructions in each (chosen for the run)", 0},
    {"warmup", OPTION_WARMUP, "N", 0,
     "Instructions before each (an interval, or 30 million if that is more)", 0},
    {"clusters", OPTION_CLUSTERS, "N", 0, "The most points (30)", 0},
    {0},
};

static const struct converter *converter;
static struct conversion conversion = {.progress = progress_show};
static bool cuts_simpoints;
static struct cuts cuts;

static void take_option(int key, const char *value)
{
    cuts.has_warmup |= key == OPTION_WARMUP;
    if (key == 'o')
        conversion.path = value;
    else if (key == OPTION_LEVEL)
        conversion.level = (int)parse_count("--level", value, 1, 22);
    else if (key == OPTION_SIMPOINTS)
        cuts_simpoints = true;
    else if (key == OPTION_INTERVAL)
        cuts.options.interval = parse_count("--interval", value, 1, INT64_MAX);
    else if (key == OPTION_WARMUP)
        cuts.warmup = parse_count("--warmup", value, 0, INT64_MAX);
    else if (key == OPTION_CLUSTERS)
        cuts.options.most_clusters = parse_count("--clusters", value, 1, MOST_CLUSTERS);
    else if (!(converter = converter_named(value)))
        usage_error("--to takes bough, text, sbbt, bt9 or champsim, not '%s'", value);
}

static void check_usage(const struct arguments *arguments)
{
    if (!converter)
        usage_error("name a format with --to: bough, text, sbbt, bt9 or champsim");
    if (!conversion.path)
        usage_error("name the new file with -o");
    if (conversion.level && converter != &native_converter)
        usage_error("--level is for --to bough; drop it");
    if (!cuts_simpoints && (cuts.has_warmup || cuts.options.interval || cuts.options.most_clusters))
        usage_error("--interval, --warmup and --clusters are for --simpoints");
    if (cuts_simpoints && (converter != &champsim_converter || strcmp(conversion.path, "-") == 0))
        usage_error(
            "--simpoints writes several ChampSim traces; give --to champsim, and -o a name");
    if (cuts_simpoints && filter_cuts(&arguments->filter))
        usage_error("--simpoints chooses among whole threads; drop the region, part or window");
    if (filter_picks_sites(&arguments->filter))
        usage_error("convert keeps whole threads, or stretches of them; 'bough dump' can pick a "
                    "module or function");
    if (strcmp(conversion.path, "-") == 0 && isatty(STDOUT_FILENO) && !converter->is_text)
        usage_error("%s is a binary format; redirect standard output, or name a file",
                    converter->name);
}

struct cut_subject {
    struct conversion_cut cut;
    struct subject subject;
    batch_taker *take;
    void *context;
    struct bough_error *error;
    bool has_failed;
};

static bool take_slice(void *context, const struct slice *slice)
{
    struct cut_subject *source = context;
    source->cut.follows_gap = slice->follows_gap;
    source->cut.resumes_at = slice->resumes_at;
    source->has_failed = !source->take(source->context, &slice->batch, source->error);
    return !source->has_failed;
}

static bool scan_cut(struct conversion_cut *cut, unsigned facts, batch_taker *take, void *context,
                     struct bough_error *error)
{
    struct cut_subject *source = (struct cut_subject *)cut;
    source->take = take;
    source->context = context;
    source->error = error;
    return run_pass_for(&source->subject,
                        (struct consumer){.needs = facts, .take = take_slice, .context = source},
                        error) &&
           !source->has_failed;
}

static bool list_cuts(FILE *out, enum table_format format, struct bough_error *error)
{
    struct table *table = render_open(out, &(struct render_options){.format = format});
    tabulate_cuts(&cuts, table);
    return render_close(table, error);
}

static bool convert_simpoints(struct subject *subject, struct bough_error *error)
{
    if (!plan_cuts(&cuts, subject, conversion.path, error))
        return false;
    for (size_t i = 0; i < cuts.list.count; i++)
        will_write(cuts.list.items[i].path, OUTPUT_TRACE);
    struct output_stream index;
    bool done = output_stream_open(&index, cuts.index_path, error) &&
                list_cuts(index.stream, FORMAT_CSV, error) && output_stream_flush(&index, error) &&
                write_cuts(&cuts, &conversion, error) && output_publish(&index.output, error);
    output_stream_close(&index);
    progress_clear();
    return done && list_cuts(stdout, FORMAT_TEXT, error);
}

static bool convert_subject(struct subject *subject, struct bough_error *error)
{
    static struct champsim_code code;
    if (converter == &champsim_converter && !subject_load_code(subject, error))
        return false;
    if (subject_is_timed(subject)) {
        code = champsim_code_of(subject->code);
        conversion.code = &code;
    }
    return cuts_simpoints ? convert_simpoints(subject, error)
                          : convert(converter, &conversion, error);
}

static int run(const struct arguments *arguments)
{
    check_usage(arguments);
    if (!cuts_simpoints)
        will_write(conversion.path, OUTPUT_TRACE);
    struct arguments opening = *arguments;
    opening.open_flags |=
        converter->reads_twice || cuts_simpoints || filter_cuts(&arguments->filter)
            ? OPEN_REREADABLE
            : 0;
    struct bough_error error;
    conversion.source_path = trace_operand(arguments);
    conversion.thread = arguments->filter.thread;
    conversion.process = arguments->filter.process;
    struct cut_subject source = {.cut.scan = scan_cut};
    bool done = open_subject(&source.subject, &opening, conversion.source_path, &error);
    conversion.reader = source.subject.reader;
    if (done && subject_is_cut(&source.subject)) {
        source.cut.instructions = subject_instructions(&source.subject);
        conversion.cut = &source.cut;
    }
    done = done && convert_subject(&source.subject, &error);
    progress_clear();
    for (size_t i = 0; done && i < conversion.losses.count; i++)
        print_message("%s", conversion.losses.items[i]);
    cuts_free(&cuts);
    conversion_free(&conversion);
    conversion.cut = NULL;
    subject_close(&source.subject);
    return done ? EXIT_SUCCESS : print_error(&error);
}

const struct command command_convert = {
    .name = "convert",
    .summary = "Write a trace in another format",
    .operands = "--to FORMAT -o FILE [TRACE]",
    .help =
        "Write a trace in another format, and say what that format cannot hold. A name that ends "
        "in .gz, .bz2, .xz, .zst or .lz4 compresses any format but bough, which is compressed "
        "already.\v"
        "Examples:\n"
        "  bough convert --to bough -o mobile.bough SHORT_MOBILE-1.bt9.trace.gz\n"
        "  bough convert --to sbbt -o run.sbbt.zst\n"
        "  bough convert --to champsim --thread 1 -o run.champsimtrace.xz\n"
        "  bough convert --to champsim --simpoints -o run.champsimtrace.xz",
    .traits = TAKES_INPUT_OPTIONS | TAKES_FILTERS,
    .options = options,
    .take_option = take_option,
    .run = run,
};
