#include "analysis/phases/phases.h"
#include "analysis/memory/memory_phases.h"
#include "analysis/phases/phase_misses.h"
#include "analysis/phases/program/program_views.h"
#include "cli/view.h"

#include <string.h>

enum {
    OPTION_MEMORY = FIRST_LONG_OPTION,
    OPTION_PROGRAM,
    OPTION_MISSES,
    OPTION_INTERVAL,
    OPTION_CLUSTERS,
    FIRST_VIEW_OPTION
};
#define VIEW_OPTION(view) (FIRST_VIEW_OPTION + (view))

static const struct argp_option options[] = {
    {"granularity", 'g', "N,N...", 0, "Executions in a sample (1000,500,100)", 0},
    {"memory", OPTION_MEMORY, NULL, 0, "Address and value phases, after 'record --memory'", 0},
    {NULL, 0, NULL, 0, "Views, in place of a row per branch:", 1},
    {"summary", VIEW_OPTION(PHASES_SUMMARY), NULL, 0, "The share of branches that are phased", 0},
    {"cdf", VIEW_OPTION(PHASES_CDF), NULL, 0, "The distribution of phases per branch", 0},
    {"list", VIEW_OPTION(PHASES_LIST), NULL, 0, "A row per phase", 0},
    {"samples", VIEW_OPTION(PHASES_SAMPLES), NULL, 0, "A row per sample, with its grades", 0},
    {"lengths", VIEW_OPTION(PHASES_LENGTHS), NULL, 0, "The distribution of phases' lengths", 0},
    {"misses", OPTION_MISSES, NULL, 0, "Mispredictions by kind of phase, and at the changes", 0},
    {"program", OPTION_PROGRAM, NULL, 0, "The phases of the whole program", 0},
    {NULL, 0, NULL, 0, "For --program:", 2},
    {"interval", OPTION_INTERVAL, "N", 0, "Instructions in an interval (chosen for the run)", 0},
    {"clusters", OPTION_CLUSTERS, "N", 0, "The most phases to try (30)", 0},
    {0},
};

static struct granularities granularities;
static int view_option = VIEW_OPTION(PHASES_BY_BRANCH);
static struct cluster_options clustering;
static bool of_memory;

static void add_granularity(uint32_t size)
{
    for (size_t i = 0; i < granularities.count; i++)
        if (granularities.sizes[i] == size)
            return;
    if (granularities.count == MAX_GRANULARITIES)
        usage_error("-g takes at most %d granularities", MAX_GRANULARITIES);
    granularities.sizes[granularities.count++] = size;
}

static void take_option(int key, const char *value)
{
    if (key == 'g') {
        char *list = copy_string(value);
        for (char *rest = list; rest;)
            add_granularity((uint32_t)parse_count("-g", strsep(&rest, ","), 1, MAX_GRANULARITY));
        free(list);
    } else if (key == OPTION_MEMORY) {
        of_memory = true;
    } else if (key == OPTION_INTERVAL) {
        clustering.interval = parse_count("--interval", value, 1, INT64_MAX);
    } else if (key == OPTION_CLUSTERS) {
        clustering.most_clusters = parse_count("--clusters", value, 1, MOST_CLUSTERS);
    } else if (view_option != VIEW_OPTION(PHASES_BY_BRANCH) && view_option != key) {
        usage_error("give only one of the views, such as --summary or --list");
    } else {
        view_option = key;
    }
}

static bool tabulate_with_model(struct subject *subject, const struct granularities *sizes,
                                struct table *table, struct bough_error *error)
{
    if (view_option == OPTION_MISSES)
        return tabulate_phase_misses(subject, sizes, table, error);
    struct program_phases phases;
    bool done = find_program_phases(&phases, subject, &clustering, sizes->sizes[0], error);
    if (done)
        tabulate_program_phases(&phases, table);
    program_phases_free(&phases);
    return done;
}

static bool tabulate(struct subject *subject, struct table *table, struct bough_error *error)
{
    const struct granularities *sizes =
        granularities.count ? &granularities : &default_granularities;
    if (view_option < FIRST_VIEW_OPTION)
        return tabulate_with_model(subject, sizes, table, error);
    enum phase_view view = (enum phase_view)(view_option - FIRST_VIEW_OPTION);
    if (!of_memory)
        return tabulate_phases(subject, sizes, view, table, error);
    bool done = tabulate_memory_phases(
        subject, sizes, view == PHASES_LIST ? MEMORY_LIST : MEMORY_BY_SITE, table, error);
    /* The filters were for loads and stores: a function need have no branch. */
    subject->filter = (struct filter){0};
    return done;
}

static int run(const struct arguments *arguments)
{
    if (of_memory && view_option != VIEW_OPTION(PHASES_BY_BRANCH) &&
        view_option != VIEW_OPTION(PHASES_LIST))
        usage_error("of the views, only --list goes with --memory");
    if ((clustering.interval || clustering.most_clusters) && view_option != OPTION_PROGRAM)
        usage_error("--interval and --clusters are for --program");
    if ((arguments->predictor || arguments->cpu) && view_option >= FIRST_VIEW_OPTION)
        usage_error("-p and --cpu are for --program and --misses");
    return view_trace(arguments, tabulate);
}

const struct command command_phases = {
    .name = "phases",
    .summary = "Find the branches whose bias changes over time",
    .operands = "[TRACE]",
    .help = "Cuts each branch's outcomes into samples, labels each sample taken, not-taken or "
            "neither, and counts the runs of one label: the phases. Branches are ranked by gain, "
            "the mispredictions that a direction per phase would save over a single direction. "
            "'By chance' is the count that a steady, random branch would show.\v"
            "Examples:\n"
            "  bough phases\n"
            "  bough phases --summary -g 10000,1000,100\n"
            "  bough phases --list -g 1000 --function inflate\n"
            "  bough phases --program\n"
            "  bough phases --memory --function inflate",
    .traits = VIEWS_TRACE | MODELS_CORE,
    .options = options,
    .take_option = take_option,
    .run = run,
};
