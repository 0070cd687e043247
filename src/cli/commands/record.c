#include "cli/messages.h"
#include "cli/recording.h"
#include "plugins/routines.h"
#include "predict/cpus.h"

#include <strings.h>

enum {
    OPTION_MODULE = FIRST_OWN_RECORDING_OPTION,
    OPTION_FUNCTION,
    OPTION_WITHIN,
    OPTION_CPU,
    OPTION_ANALYSIS,
    OPTION_DRAINS,
    OPTION_FORMING,
};

static const struct argp_option options[] = {
    RECORDING_OPTIONS,
    {"module", OPTION_MODULE, "GLOB", 0, "Keep only modules whose file name matches", 0},
    {"function", OPTION_FUNCTION, "GLOB", 0, "Keep only functions whose name matches", 0},
    {"within", OPTION_WITHIN, "GLOB", 0, "Keep only these functions, with all that they call", 0},
    {"cpu", OPTION_CPU, "NAME", 0, "For --cache, the core: " CPU_NAMES, 0},
    {"analysis", OPTION_ANALYSIS, "FILE", 0,
     "Run these _bt_ routines live, and write no trace unless -o is given", 0},
    {"drains", OPTION_DRAINS, "N", 0,
     "Write the trace on up to N threads (default: half of the cores)", 0},
    {"forming", OPTION_FORMING, "WHEN", 0,
     "Re-form hot code: phased (the default), once or never. The stream is the same", 0},
    {0},
};

static const char *analysis, *cpu;
static bool output_given;

static enum forming parse_forming(const char *value)
{
    static const char *const names[] = {
        [FORMING_PHASED] = "phased", [FORMING_ONCE] = "once", [FORMING_NEVER] = "never"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(value, names[i]) == 0)
            return (enum forming)i;
    usage_error("--forming takes phased, once or never, not '%s'", value);
}

static void take_option(int key, const char *value)
{
    output_given |= key == 'o';
    if (key == OPTION_ANALYSIS)
        analysis = value;
    else if (key == OPTION_DRAINS)
        recording.drains = (unsigned)parse_count("--drains", value, 1, MAX_DRAINS);
    else if (key == OPTION_FORMING)
        recording.forming = parse_forming(value);
    else if (key == OPTION_CPU)
        cpu = value;
    else if (key == OPTION_WITHIN)
        globs_add(&recording.selection.within, value);
    else if (key == OPTION_MODULE)
        globs_add(&recording.selection.modules, value);
    else if (key == OPTION_FUNCTION)
        globs_add(&recording.selection.functions, value);
    else
        take_recording_option(key, value);
}

static int run(const struct arguments *arguments)
{
    static struct routines routines;
    struct bough_error error;
    will_read(analysis, "the analysis");
    if (analysis && !routines_load(&routines, analysis, &error)) {
        print_error(&error);
        return EXIT_BOUGH_FAILED;
    }
    if (analysis) {
        recording.analysis = &routines;
        recording.output = output_given ? recording.output : NULL;
    }
    int wait_status = record_operands(arguments, cpu);
    routines_free(&routines);
    if (analysis && finish_output() != EXIT_SUCCESS)
        return EXIT_BOUGH_FAILED;
    return end_as(wait_status);
}

const struct command command_record = {
    .name = "record",
    .summary = "Record the branches of a program and its descendants",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .help =
        "Runs a program and writes every branch of it, its threads and its children to a trace. "
        "Ends as the program ends; or with 125 if bough fails, 126 if the program cannot be "
        "run, and 127 if it is not found.\v"
        "Examples:\n"
        "  bough record -- xz -k data.tar\n"
        "  bough record -o build.bough --module cc1 -- make -j4\n"
        "  bough record --within parse_request -- ./server",
    .traits = RUNS_PROGRAM,
    .options = options,
    .take_option = take_option,
    .run = run,
};
