#include "analysis/simulate/sweep.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "formats/open.h"
#include "report/page/collector.h"
#include "report/page/page.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    OPTION_BY = FIRST_LONG_OPTION,
    OPTION_WARMUP,
    OPTION_LIMIT,
    OPTION_INTERVAL,
    OPTION_UNIT,
    OPTION_HTML,
    OPTION_SIMPOINTS,
    OPTION_SHARD
};
enum { MAX_THREADS = 4096, MAX_SHARDS = 1000000 };

#define MAX_LENGTH UINT64_C(1000000000000000000)

static const struct argp_option options[] = {
    {"predictor", 'p', "SPEC", 0, "NAME[:KEY=VALUE,...] or a plug-in's path; may be repeated", 0},
    {"by", OPTION_BY, "WHAT", 0, "Break down by branch, line or function, or average by predictor",
     0},
    {"warmup", OPTION_WARMUP, "N", 0, "Train on each thread's first N without scoring them", 0},
    {"limit", OPTION_LIMIT, "N", 0, "Score only the next N", 0},
    {"interval", OPTION_INTERVAL, "N", 0, "Give a row for every N, in time order", 0},
    {"unit", OPTION_UNIT, "UNIT", 0,
     "What N counts: conditional branches (the default) or instructions", 0},
    {"simpoints", OPTION_SIMPOINTS, NULL, 0,
     "Estimate from one interval of each phase; --interval is then its instructions, and --warmup "
     "the branches before it",
     0},
    {"html", OPTION_HTML, "FILE", 0, "Also write a page that plots the results against storage", 0},
    {"jobs", 'j', "N", 0, "Threads to use (one for each core)", 0},
    {"shard", OPTION_SHARD, "K/N", 0, "Do only the Kth of N parts of the sweep, from 1", 0},
    {0},
};

static ARRAY(const char *) specs;
static const char *html_path;
static struct sweep sweep = {.shard_count = 1, .progress = progress_show};

static enum breakdown parse_breakdown(const char *value)
{
    static const char *const names[] = {[BY_TRACE] = "trace",
                                        [BY_PREDICTOR] = "predictor",
                                        [BY_BRANCH] = "branch",
                                        [BY_LINE] = "line",
                                        [BY_FUNCTION] = "function"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(value, names[i]) == 0)
            return (enum breakdown)i;
    usage_error("--by takes branch, line, function, predictor or trace, not '%s'", value);
}

static void parse_shard(const char *value)
{
    char part[32];
    const char *slash = strchr(value, '/');
    if (!slash)
        usage_error("--shard takes K/N, such as 1/8, not '%s'", value);
    snprintf(part, sizeof part, "%.*s", (int)(slash - value), value);
    sweep.shard_count = parse_count("N in --shard K/N", slash + 1, 1, MAX_SHARDS);
    sweep.shard = parse_count("K in --shard K/N", part, 1, sweep.shard_count) - 1;
}

static void take_option(int key, const char *value)
{
    switch (key) {
    case 'p':
        *array_push(&specs) = value;
        break;
    case 'j':
        sweep.threads = (unsigned)parse_count("--jobs", value, 1, MAX_THREADS);
        break;
    case OPTION_HTML:
        html_path = value;
        break;
    case OPTION_SIMPOINTS:
        sweep.by_representatives = true;
        break;
    case OPTION_BY:
        sweep.breakdown = parse_breakdown(value);
        break;
    case OPTION_WARMUP:
        sweep.window.warmup = parse_count("--warmup", value, 0, MAX_LENGTH);
        break;
    case OPTION_LIMIT:
        sweep.window.limit = parse_count("--limit", value, 1, MAX_LENGTH);
        break;
    case OPTION_INTERVAL:
        sweep.window.interval = parse_count("--interval", value, 1, MAX_LENGTH);
        break;
    case OPTION_UNIT:
        sweep.window.in_instructions = strcmp(value, "instructions") == 0;
        if (!sweep.window.in_instructions && strcmp(value, "branches") != 0)
            usage_error("--unit takes branches or instructions, not '%s'", value);
        break;
    default:
        parse_shard(value);
    }
}

static void check_usage(const struct arguments *arguments)
{
    if (specs.count == 0)
        usage_error("name a predictor, such as -p gshare or -p tage-sc-l:kb=64");
    bool by_interval = sweep.window.interval && !sweep.by_representatives;
    if (sweep.by_representatives &&
        (sweep.breakdown >= BY_BRANCH || sweep.window.limit || sweep.window.in_instructions))
        usage_error("--simpoints estimates whole traces; drop --by, --limit and --unit");
    if (by_interval && sweep.breakdown != BY_TRACE)
        usage_error("--interval and --by each choose the rows; give only one");
    if (sweep.shard_count > 1 && sweep.breakdown == BY_PREDICTOR)
        usage_error("a shard's mean would cover only some traces; drop --by predictor");
    if (html_path && (by_interval || sweep.breakdown != BY_TRACE))
        usage_error("--html plots whole traces; drop --by and --interval");
    int from_input = 0;
    for (int i = 0; i < arguments->operand_count; i++)
        from_input += strcmp(arguments->operands[i], "-") == 0;
    if (from_input > 1)
        usage_error("standard input can be read only once; give - once");
}

/* Whatever plug-ins print goes to standard error, and so stays out of the results. */
static FILE *reserve_output(void)
{
    int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    FILE *results = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (!results)
        return stdout;
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return results;
}

static void name_traces(const struct arguments *arguments)
{
    static name_list paths;
    struct bough_error error;
    for (int i = 0; i < MAX(arguments->operand_count, 1); i++)
        if (!list_traces(arguments->operand_count ? arguments->operands[i] : "trace.bough",
                         arguments->from, &paths, &error))
            exit(print_error(&error));
    sweep.paths = paths.items;
    sweep.path_count = paths.count;
}

static void warn_of_trace(const struct job *job)
{
    const struct window *window = &sweep.window;
    uint64_t length = job->scoring.longest_stream;
    if (job->cut_short)
        warn_of_cut(job->path, job->is_growing);
    if (window->limit && length < window->warmup + window->limit)
        print_message("%s: ends after %s %s, so only %s of --limit's %s were scored", job->path,
                      with_commas(length).text,
                      window->in_instructions ? "instructions" : "conditional branches",
                      with_commas(length - MIN(window->warmup, length)).text,
                      with_commas(window->limit).text);
    if (job->complaint)
        print_message("%s: %s", job->path, job->complaint);
}

static int run(const struct arguments *arguments)
{
    check_usage(arguments);
    name_traces(arguments);
    sweep.format = arguments->from;
    sweep.open_flags = arguments->open_flags;
    sweep.filter = arguments->filter;

    for (size_t i = 0; i < specs.count; i++)
        will_load(specs.items[i]);
    will_write(html_path, OUTPUT_OTHER);
    struct bough_error error;
    struct output page = {.fd = -1};
    bool done = !html_path || page_open(&page, html_path, &error);
    bool page_only = html_path && strcmp(html_path, "-") == 0;
    struct table *table = render_open(reserve_output(), &arguments->render);
    for (size_t i = 0; done && i < specs.count; i++)
        done = designs_parse(specs.items[i], &sweep.designs, &error);
    done = done && sweep_run(&sweep, &error);
    fflush(stdout);
    for (size_t i = 0; done && i < sweep.jobs.count; i++)
        if (i == 0 || sweep.jobs.items[i - 1].path != sweep.jobs.items[i].path)
            warn_of_trace(&sweep.jobs.items[i]);
    progress_clear();
    if (done && html_path) {
        struct table *collector = collector_open();
        sweep_tabulate(&sweep, collector);
        done = page_write(&page, "sweep", collector_close(collector), &error);
    }
    output_close(&page);
    if (done && !page_only)
        sweep_tabulate(&sweep, table);
    int status = EXIT_SUCCESS;
    if (done && page_only)
        render_abandon(table);
    else
        status = finish_table(table, done, &error);
    sweep_free(&sweep);
    return status;
}

const struct command command_sim = {
    .name = "sim",
    .summary = "Simulate branch predictors",
    .operands = "-p SPEC [-p SPEC...] [TRACE...]",
    .help =
        "Run each predictor over each trace, and count its mispredictions. A range (10..20) or a "
        "list (4/8/12) as a value makes a sweep. 'bough predictors' lists the names and keys.\v"
        "Examples:\n"
        "  bough sim -p tage-sc-l:kb=64\n"
        "  bough sim -p ncsu-gshare:bits=9,history=3 gcc_trace.txt\n"
        "  bough sim -p gshare:bits=10..20,history=4/8/12 --format csv *.sbbt.zst\n"
        "  bough sim -p mine.c --by line\n"
        "  bough sim -p perceptron --unit instructions --warmup 50000000 run.xz",
    .traits = VIEWS_TRACE,
    .options = options,
    .take_option = take_option,
    .run = run,
};
