#include "cli/messages.h"
#include "cli/report_view.h"

#include <string.h>

enum { OPTION_HTML = FIRST_LONG_OPTION, OPTION_EXACT, OPTION_MISS_NS };

static const struct argp_option options[] = {
    {"html", OPTION_HTML, "FILE", 0, "Also write a self-contained page", 0},
    {"exact", OPTION_EXACT, NULL, 0, "Simulate all of a long trace, not windows of it", 0},
    {"predictor", 'p', "SPEC", 0, "Simulate this predictor instead of the default model", 0},
    {"miss-ns", OPTION_MISS_NS, "N", 0,
     "Nanoseconds that a misprediction costs (as timed when recording)", 0},
    {0},
};

static struct report_request request;

static double parse_miss_cost(const char *value)
{
    double nanoseconds = parse_amount("--miss-ns", value, "ns");
    if (nanoseconds == 0)
        usage_error("--miss-ns must be above 0; leave it out for the recorded cost");
    return nanoseconds;
}

static void take_option(int key, const char *value)
{
    if (key == OPTION_HTML)
        request.html_path = value;
    else if (key == OPTION_EXACT)
        request.exact = true;
    else if (key == OPTION_MISS_NS)
        request.miss_nanoseconds = parse_miss_cost(value);
    else
        request.predictor = value;
}

static int run(const struct arguments *arguments)
{
    struct bough_error error;
    request.trace_path = trace_operand(arguments);
    will_load(request.predictor);
    will_write(request.html_path, OUTPUT_OTHER);
    bool page_only = request.html_path && strcmp(request.html_path, "-") == 0;
    return print_report(arguments, &request, page_only ? NULL : stdout, &error)
               ? EXIT_SUCCESS
               : print_error(&error);
}

const struct command command_report = {
    .name = "report",
    .summary = "Name the costliest branches, why they miss, and what to try",
    .operands = "[TRACE]",
    .help = "Simulates a predictor like a current processor's, and lists the branches that it "
            "misses most, each with its cause and advice. Text shows the top 8.\v"
            "Examples:\n"
            "  bough report\n"
            "  bough report --html report.html app.bough\n"
            "  bough report --exact --module app --format csv",
    .traits = VIEWS_TRACE,
    .options = options,
    .take_option = take_option,
    .run = run,
};
