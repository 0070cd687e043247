#include "report/dump.h"
#include "cli/view.h"

#include <unistd.h>

static const struct argp_option options[] = {
    {"all", 'a', NULL, 0, "Also print jumps, calls, returns, signals, execs and gaps", 0},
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
    if (isatty(STDOUT_FILENO))
        subject->progress = NULL; /* It would land among the lines. */
    return dump_events(subject, all, stdout, table->for_people ? NULL : table, error);
}

static int run(const struct arguments *arguments)
{
    return view_trace(arguments, tabulate);
}

const struct command command_dump = {
    .name = "dump",
    .summary = "Print every branch in order",
    .operands = "[TRACE]",
    .help = "Prints 'ADDRESS T' or 'ADDRESS N' for every conditional branch, in order, thread "
            "after thread; --top does not apply. Every command reads that text back. When "
            "--module selects one module, the addresses are those that objdump shows.\v"
            "Examples:\n"
            "  bough dump --module app | head\n"
            "  bough dump --all --thread 2",
    .traits = VIEWS_TRACE,
    .options = options,
    .take_option = take_option,
    .run = run,
};
