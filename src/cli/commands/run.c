#include "cli/messages.h"
#include "cli/recording.h"
#include "cli/report_view.h"

#include <sys/stat.h>

enum { OPTION_HTML = FIRST_OWN_RECORDING_OPTION };

static const struct argp_option options[] = {
    RECORDING_OPTIONS,
    {"html", OPTION_HTML, "FILE", 0, "Also write the report as a web page", 0},
    {0},
};

static const char *html_path;

static void take_option(int key, const char *value)
{
    if (key == OPTION_HTML)
        html_path = value;
    else
        take_recording_option(key, value);
}

static int run(const struct arguments *arguments)
{
    struct stat status;
    if (stat(recording.output, &status) == 0 && !S_ISREG(status.st_mode))
        usage_error("%s: the trace is read back, so it must be a file", recording.output);
    will_write(html_path, OUTPUT_OTHER);
    recording.selection.within = arguments->filter.regions;
    struct arguments showing = *arguments;
    showing.filter.regions = (struct globs){0};
    int wait_status = record_operands(arguments, arguments->cpu);
    struct bough_error error;
    struct report_request request = {.trace_path = recording.output, .html_path = html_path};
    if (!print_report(&showing, &request, stderr, &error)) {
        print_error(&error);
        return EXIT_BOUGH_FAILED;
    }
    return end_as(wait_status);
}

const struct command command_run = {
    .name = "run",
    .summary = "Record a program and report on its branches",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .help = "Records a program as `bough record` does, and then reports on standard error. The "
            "filters choose what is shown; the trace keeps everything, but for what --within "
            "leaves out.\v"
            "Examples:\n"
            "  bough run -- ./app input.txt\n"
            "  bough run -o app.bough --module app -- ./app input.txt",
    .traits = RUNS_PROGRAM | TAKES_TABLE_OPTIONS | TAKES_FILTERS | MODELS_CORE | SAMPLES_RUN,
    .options = options,
    .take_option = take_option,
    .run = run,
};
