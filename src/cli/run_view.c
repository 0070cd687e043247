#include "cli/run_view.h"

#include "cli/report_view.h"

bool print_run_view(const struct arguments *arguments, const char *trace_path,
                    const char *html_path, FILE *out, struct bough_error *error)
{
    struct report_request request = {.trace_path = trace_path, .html_path = html_path};
    return print_report(arguments, &request, out, error);
}
