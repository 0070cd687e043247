#include "analysis/info.h"
#include "cli/view.h"

enum { OPTION_MODULES = FIRST_LONG_OPTION, OPTION_THREADS, OPTION_PARTS };

static const struct argp_option options[] = {
    {"modules", OPTION_MODULES, NULL, 0, "Also list the modules whose branches ran", 0},
    {"threads", OPTION_THREADS, NULL, 0, "Also list the threads and their processes", 0},
    {"parts", OPTION_PARTS, NULL, 0, "List the parts that --markers made, in CSV too", 0},
    {0},
};

static enum info_rows rows = INFO_SUMMARY_ONLY;

static void take_option(int key, const char *value)
{
    (void)value;
    enum info_rows wanted = key == OPTION_MODULES   ? INFO_MODULES
                            : key == OPTION_THREADS ? INFO_THREADS
                                                    : INFO_PARTS;
    if (rows != INFO_SUMMARY_ONLY && rows != wanted)
        usage_error("give either --modules or --threads or --parts");
    rows = wanted;
}

static bool tabulate(struct subject *subject, struct table *table, struct bough_error *error)
{
    return tabulate_info(subject, rows, table, error);
}

static int run(const struct arguments *arguments)
{
    /* CSV holds the summary only if there are no rows. */
    if (rows == INFO_SUMMARY_ONLY && arguments->render.format != FORMAT_CSV)
        rows = INFO_ANY_PARTS;
    struct arguments lenient = *arguments;
    lenient.open_flags |= BOUGH_OPEN_PARTIAL;
    return view_trace(&lenient, tabulate);
}

const struct command command_info = {
    .name = "info",
    .summary = "Say what a trace holds",
    .operands = "[TRACE]",
    .help = "Says what a trace holds, and whether it is complete. TRACE is trace.bough unless "
            "given; - is standard input.\v"
            "Examples:\n"
            "  bough info\n"
            "  bough info --threads build.bough\n"
            "  bough info --format json | jq .summary.instructions",
    .traits = VIEWS_TRACE,
    .options = options,
    .take_option = take_option,
    .run = run,
};
