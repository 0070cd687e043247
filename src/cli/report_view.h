/* The report, as both `report` and `run` give it. */
#ifndef BOUGH_CLI_REPORT_VIEW_H
#define BOUGH_CLI_REPORT_VIEW_H

#include "analysis/causes/findings.h"
#include "cli/view.h"

struct report_request {
    const char *trace_path;
    const char *html_path; /* May be NULL. */
    double miss_nanoseconds;
};

/* `out` is NULL if only the page is wanted. */
bool print_report(const struct arguments *arguments, const struct report_request *request,
                  FILE *out, struct bough_error *error);

#endif
