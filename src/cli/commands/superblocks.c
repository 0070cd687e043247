#include "analysis/paths/contest_view.h"
#include "cli/flow_view.h"
#include "cli/messages.h"

enum {
    OPTION_UNROLL = FIRST_LONG_OPTION,
    OPTION_SUMMARY,
    OPTION_MAX,
    OPTION_THRESHOLD,
    OPTION_PERIOD,
    OPTION_CACHE,
    OPTION_SEED,
};
enum { MOST_UNROLLED = 1024, LARGEST_SETTING = 1000000000 };

static const struct argp_option options[] = {
    {"unroll", OPTION_UNROLL, "N", 0, "Copies of each superblock that loops (1)", 0},
    {"summary", OPTION_SUMMARY, NULL, 0, "A row per strategy, over all selected functions", 0},
    MAX_PATHS_OPTION(OPTION_MAX),
    {NULL, 0, NULL, 0, "The run-time policies:", 1},
    {"threshold", OPTION_THRESHOLD, "N", 0, "Runs that make a head or a path hot (50)", 0},
    {"period", OPTION_PERIOD, "N", 0, "Paths between looks at the counts (10000)", 0},
    {"cache", OPTION_CACHE, "N", 0, "Paths that Deco keeps (1024)", 0},
    {"seed", OPTION_SEED, "N", 0, "For Deco's evictions (1)", 0},
    {0},
};

static struct policy_options settings = DEFAULT_POLICY_OPTIONS;
static bool totals_only;

static void take_option(int key, const char *value)
{
    if (key == OPTION_UNROLL)
        settings.unroll = (uint32_t)parse_count("--unroll", value, 1, MOST_UNROLLED);
    else if (key == OPTION_THRESHOLD)
        settings.threshold = (uint32_t)parse_count("--threshold", value, 1, LARGEST_SETTING);
    else if (key == OPTION_PERIOD)
        settings.period = (uint32_t)parse_count("--period", value, 1, LARGEST_SETTING);
    else if (key == OPTION_CACHE)
        settings.cache = (uint32_t)parse_count("--cache", value, 1, LARGEST_SETTING);
    else if (key == OPTION_SEED)
        settings.seed = parse_count("--seed", value, 0, UINT64_MAX);
    else if (key == OPTION_MAX)
        take_max_paths(value);
    else
        totals_only = true;
}

static int run(const struct arguments *arguments)
{
    struct bough_error error;
    struct profiled_trace trace;
    struct policies policies = {.options = settings};
    bool done = open_profiled(&trace, arguments, trace_operand(arguments), &policies, &error);
    struct table *table = render_open(stdout, &arguments->render);
    if (done)
        tabulate_contest(&trace.flows, &policies, totals_only, table);
    int status = finish_table(table, done, &error);
    if (done && trace.flows.list.count == 0)
        warn_if_nothing_selected(&trace.subject);
    policies_free(&policies);
    close_profiled(&trace);
    return status;
}

const struct command command_superblocks = {
    .name = "superblocks",
    .summary = "Form superblocks by five strategies, and replay the run on each",
    .operands = "[TRACE]",
    .help = "Forms superblocks from edges, from paths, from paths linked by phase, and as Dynamo "
            "(mret) and Deco would while the program ran. The winner has the fewest early exits "
            "and paths that run outside any superblock.\v"
            "Examples:\n"
            "  bough superblocks --summary\n"
            "  bough superblocks --function inflate --unroll 4",
    .traits = VIEWS_TRACE,
    .options = options,
    .take_option = take_option,
    .run = run,
};
