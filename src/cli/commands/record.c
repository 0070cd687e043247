#include "cli/recording.h"

enum { OPTION_MODULE = FIRST_OWN_RECORDING_OPTION, OPTION_FUNCTION };

static const struct argp_option options[] = {
    RECORDING_OPTIONS,
    {"module", OPTION_MODULE, "GLOB", 0, "Keep only modules whose file name matches", 0},
    {"function", OPTION_FUNCTION, "GLOB", 0, "Keep only functions whose name matches", 0},
    {0},
};

static void take_option(int key, const char *value)
{
    if (key == OPTION_MODULE)
        recording.selection.module = value;
    else if (key == OPTION_FUNCTION)
        recording.selection.function = value;
    else
        take_recording_option(key, value);
}

static int run(const struct arguments *arguments)
{
    return end_as_program(record_operands(arguments));
}

const struct command command_record = {
    .name = "record",
    .summary = "record the branches of a program and its descendants",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .help =
        "Runs a program and writes every branch of it, its threads and its children to a trace. "
        "Ends as the program ends; or with 125 if bough fails, 126 if the program cannot be "
        "run, and 127 if it is not found.\v"
        "Examples:\n"
        "  bough record -- xz -k data.tar\n"
        "  bough record -o build.bough --module cc1 -- make -j4\n"
        "  bough record --start-at main --limit 100000000 -- ./app",
    .traits = RUNS_PROGRAM,
    .options = options,
    .take_option = take_option,
    .run = run,
};
