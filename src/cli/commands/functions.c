#include "analysis/profile/function_views.h"
#include "cli/view.h"

enum {
    OPTION_BY = FIRST_LONG_OPTION,
    OPTION_CALLERS,
    OPTION_CALLEES,
    OPTION_TREE,
    OPTION_BOTTOM_UP,
    OPTION_INLINE,
    OPTION_METRIC,
    OPTION_TOTAL,
    OPTION_LEAST,
};

static const struct argp_option options[] = {
    {"metric", OPTION_METRIC, "METRIC", 0,
     "Sort by cycles (the default), instructions or mispredicts", 0},
    {"total", OPTION_TOTAL, NULL, 0, "Sort by the cost with callees, not by their own", 0},
    {"inline", OPTION_INLINE, NULL, 0, "Show inlined functions as frames of their own", 0},
    {NULL, 0, NULL, 0, "Views, in place of a row per function:", 1},
    {"by", OPTION_BY, "module", 0, "A row per module", 0},
    {"callers", OPTION_CALLERS, "GLOB", 0, "Who calls these functions, and what that costs", 0},
    {"callees", OPTION_CALLEES, "GLOB", 0, "What these functions call", 0},
    {"tree", OPTION_TREE, NULL, 0, "The call tree from the top", 0},
    {"bottom-up", OPTION_BOTTOM_UP, NULL, 0, "Each function's own cost, by its chains of callers",
     0},
    {"least", OPTION_LEAST, "PERCENT", 0, "The smallest row of a tree (1 in text, else 0.01)", 0},
    {0},
};

static struct function_view_options view = {.metric = METRIC_CYCLES, .least_share = -1};
static struct profile_request request = {.parts = PROFILE_CONTEXTS};
static bool top_given;

static void choose_view(enum function_view chosen)
{
    if (view.view != VIEW_FUNCTIONS && view.view != chosen)
        usage_error("give only one of the views, such as --callers or --tree");
    view.view = chosen;
}

static void take_option(int key, const char *value)
{
    switch (key) {
    case OPTION_BY:
        if (strcmp(value, "module") != 0 && strcmp(value, "function") != 0)
            usage_error("--by takes function or module, not '%s'", value);
        choose_view(*value == 'm' ? VIEW_MODULES : VIEW_FUNCTIONS);
        break;
    case OPTION_CALLERS:
    case OPTION_CALLEES:
        choose_view(key == OPTION_CALLERS ? VIEW_CALLERS : VIEW_CALLEES);
        globs_add(&view.globs, value);
        break;
    case OPTION_TREE:
    case OPTION_BOTTOM_UP:
        choose_view(key == OPTION_TREE ? VIEW_TOP_DOWN : VIEW_BOTTOM_UP);
        break;
    case OPTION_INLINE:
        request.parts |= PROFILE_INLINED;
        break;
    case OPTION_METRIC:
        view.metric = parse_metric("--metric", value);
        break;
    case OPTION_TOTAL:
        view.by_total = true;
        break;
    case OPTION_LEAST:
        view.least_share = parse_amount("--least", value, "%") / 100;
        break;
    }
}

static bool tabulate(struct subject *subject, struct table *table, struct bough_error *error)
{
    if (view.least_share < 0)
        view.least_share = table->for_people ? 0.01 : 0.0001;
    if (view.view == VIEW_TOP_DOWN && !top_given)
        table->limit = 0;
    struct cost_profile profile = {0};
    bool done = check_metric(subject, view.metric, error) &&
                profile_costs(&profile, subject, &request, error) &&
                tabulate_functions(&profile, &view, table, error);
    cost_profile_free(&profile);
    /* The filters may name an inlined function, which no site does. */
    if (request.parts & PROFILE_INLINED)
        subject->filter = (struct filter){0};
    return done;
}

static int run(const struct arguments *arguments)
{
    request.exact = arguments->exact;
    top_given = arguments->top_given;
    return view_trace(arguments, tabulate);
}

const struct command command_functions = {
    .name = "functions",
    .summary = "List the costliest functions, their callers and callees",
    .operands = "[TRACE]",
    .help =
        "Gives each function's calls, and its instructions, mispredictions and cycles: its own, "
        "and with all that it calls. Calls and instructions are exact.\v"
        "Examples:\n"
        "  bough functions\n"
        "  bough functions --total --module app\n"
        "  bough functions --callers malloc\n"
        "  bough functions --tree --within handle_request",
    .traits = VIEWS_TRACE | MODELS_CORE | SAMPLES_RUN,
    .options = options,
    .take_option = take_option,
    .run = run,
};
