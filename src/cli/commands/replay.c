#include "analysis/replay.h"
#include "cli/messages.h"
#include "cli/view.h"

static const struct argp_option options[] = {
    {"analysis", 'a', "FILE", 0, "A .c file or a shared object that defines the _bt_ routines", 0},
    {0},
};

static const char *analysis;

static void take_option(int key, const char *value)
{
    (void)key;
    analysis = value;
}

static int run(const struct arguments *arguments)
{
    if (!analysis)
        usage_error("name the routines to run with --analysis FILE");
    struct bough_error error;
    struct subject subject;
    struct routines routines = {0};
    if (!open_subject(&subject, arguments, trace_operand(arguments), &error))
        return print_error(&error);
    subject.progress = NULL; /* The routines may print at any time. */
    bool done = routines_load_for_replay(&routines, analysis, &error) &&
                routines_replay(&routines, &subject, &error);
    if (done && (routines.load || routines.store) && !bough_reader_has_accesses(subject.reader))
        print_message("%s: holds no loads or stores; record it with --memory", subject.name);
    if (done)
        warn_if_nothing_selected(&subject);
    routines_free(&routines);
    subject_close(&subject);
    return done ? finish_output() : print_error(&error);
}

const struct command command_replay = {
    .name = "replay",
    .summary = "Run your own analysis routines over a trace",
    .operands = "--analysis FILE [TRACE]",
    .help = "Calls _bt_startup, then _bt_record, _bt_call and _bt_return for the trace's events, "
            "thread after thread, and then _bt_cleanup.\v"
            "Examples:\n"
            "  bough replay --analysis examples/routines/flips.c\n"
            "  bough replay --analysis ./mine.so --function parse app.bough",
    .traits = TAKES_INPUT_OPTIONS | TAKES_FILTERS,
    .options = options,
    .take_option = take_option,
    .run = run,
};
