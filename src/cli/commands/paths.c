#include "analysis/paths/path_views.h"
#include "cli/flow_view.h"
#include "cli/messages.h"
#include "report/dot.h"

enum { OPTION_FUNCTIONS = FIRST_LONG_OPTION, OPTION_EDGES, OPTION_DOT, OPTION_BLOCKS, OPTION_MAX };

static const struct argp_option options[] = {
    MAX_PATHS_OPTION(OPTION_MAX),
    {NULL, 0, NULL, 0, "Views, in place of a row per path:", 1},
    {"functions", OPTION_FUNCTIONS, NULL, 0, "A row per function: is an edge profile enough?", 0},
    {"edges", OPTION_EDGES, NULL, 0, "A row per edge of each function's graph", 0},
    {"dot", OPTION_DOT, NULL, 0, "The graph of the busiest selected function, for Graphviz", 0},
    {"blocks", OPTION_BLOCKS, "N", 0, "Blocks to draw, by hottest paths (60; 0 for all)", 0},
    {0},
};

static int view_option;
static size_t drawn_blocks = DEFAULT_DRAWN_BLOCKS;

static void take_option(int key, const char *value)
{
    if (key == OPTION_MAX)
        take_max_paths(value);
    else if (key == OPTION_BLOCKS)
        drawn_blocks = parse_count("--blocks", value, 0, UINT32_MAX);
    else if (view_option && view_option != key)
        usage_error("give only one of --functions, --edges and --dot");
    else
        view_option = key;
}

static int draw(const struct profiled_trace *trace)
{
    if (trace->flows.list.count == 0) {
        print_message("%s: no selected function ran a whole path; 'bough paths --functions' lists "
                      "those that did",
                      trace->subject.name);
        return EXIT_BAD_INPUT;
    }
    write_dot(stdout, &trace->program, &trace->flows.list.items[0],
              drawn_blocks ? drawn_blocks : SIZE_MAX, true);
    return finish_output();
}

static int print(struct profiled_trace *trace, const struct arguments *arguments)
{
    struct bough_error error;
    struct table *table = render_open(stdout, &arguments->render);
    tabulate_flows(&trace->flows,
                   view_option == OPTION_FUNCTIONS ? PATHS_BY_FUNCTION
                   : view_option == OPTION_EDGES   ? PATHS_BY_EDGE
                                                   : PATHS_BY_PATH,
                   table);
    int status = finish_table(table, true, &error);
    if (trace->flows.list.count == 0)
        warn_if_nothing_selected(&trace->subject);
    return status;
}

static int run(const struct arguments *arguments)
{
    if (view_option == OPTION_DOT && arguments->render.format != FORMAT_TEXT)
        usage_error("--dot is a format of its own; drop --format");
    struct bough_error error;
    struct profiled_trace trace;
    int status = !open_profiled(&trace, arguments, trace_operand(arguments), NULL, &error)
                     ? print_error(&error)
                 : view_option == OPTION_DOT ? draw(&trace)
                                             : print(&trace, arguments);
    close_profiled(&trace);
    return status;
}

const struct command command_paths = {
    .name = "paths",
    .summary = "Count the paths through each function, against its edge profile",
    .operands = "[TRACE]",
    .help = "Counts every acyclic path that ran. Beside each count stand the least and the most "
            "that an edge profile allows: its definite and potential flow. The greedy path is the "
            "one that an optimiser with only edge counts would take for the hottest.\v"
            "Examples:\n"
            "  bough paths --functions\n"
            "  bough paths --function inflate\n"
            "  bough paths --function inflate --dot | dot -Tsvg >inflate.svg",
    .traits = VIEWS_TRACE,
    .options = options,
    .take_option = take_option,
    .run = run,
};
