#include "analysis/branches.h"
#include "cli/view.h"

static const struct argp_option options[] = {
    {"all", 'a', NULL, 0, "Also list jumps, calls and returns", 0},
    {0},
};

static bool all;

static void take_option(int key, const char *value)
{
    (void)value;
    all = key == 'a';
}

static bool tabulate(struct subject *subject, struct table *table, struct bough_error *error)
{
    return tabulate_edge_profile(subject, all, table, error);
}

static int run(const struct arguments *arguments)
{
    return view_trace(arguments, tabulate);
}

const struct command command_branches = {
    .name = "branches",
    .summary = "Count how often each branch ran and was taken",
    .operands = "[TRACE]",
    .help = "Lists the conditional branches, most executed first: the edge profile.\v"
            "Examples:\n"
            "  bough branches --function 'parse_*'\n"
            "  bough branches --format csv app.bough > edges.csv",
    .traits = VIEWS_TRACE,
    .options = options,
    .take_option = take_option,
    .run = run,
};
