#include "cli/messages.h"
#include "cli/report_view.h"

#include <string.h>

enum { OPTION_HTML = FIRST_LONG_OPTION, OPTION_MISS_NS };

static const struct argp_option options[] = {
    {"html", OPTION_HTML, "FILE", 0, "Also write a self-contained page", 0},
    {"miss-ns", OPTION_MISS_NS, "N", 0,
     "Nanoseconds that a misprediction costs, in place of the model's", 0},
    {0},
};

static struct report_request request;

static double parse_miss_cost(const char *value)
{
    double nanoseconds = parse_amount("--miss-ns", value, "ns");
    if (nanoseconds == 0)
        usage_error("--miss-ns must be above 0; leave it out for the model's cost");
    return nanoseconds;
}

static void take_option(int key, const char *value)
{
    if (key == OPTION_HTML)
        request.html_path = value;
    else if (key == OPTION_MISS_NS)
        request.miss_nanoseconds = parse_miss_cost(value);
}

static int run(const struct arguments *arguments)
{
    struct bough_error error;
    request.trace_path = trace_operand(arguments);
    will_write(request.html_path, OUTPUT_OTHER);
    bool page_only = request.html_path && strcmp(request.html_path, "-") == 0;
    return print_report(arguments, &request, page_only ? NULL : stdout, &error)
               ? EXIT_SUCCESS
               : print_error(&error);
}

const struct command command_report = {
    .name = "report",
    .summary = "Say where the time goes, which branches cost it, and what to try",
    .operands = "[TRACE]",
    .help = "Times the run on a model of a current processor. Says how much of the time is "
            "mispredictions, "
            "and lists the costliest functions and branches, each branch with its cause and "
            "advice. Text shows the top 8.\v"
            "Examples:\n"
            "  bough report\n"
            "  bough report --html report.html app.bough\n"
            "  bough report --exact --module app --format csv",
    .traits = VIEWS_TRACE | MODELS_CORE | SAMPLES_RUN,
    .options = options,
    .take_option = take_option,
    .run = run,
};
