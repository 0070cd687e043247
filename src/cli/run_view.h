/* What `bough run` shows once the program has ended. */
#ifndef BOUGH_CLI_RUN_VIEW_H
#define BOUGH_CLI_RUN_VIEW_H

#include "cli/command.h"

/* Prints the default view of a trace to `out`, and writes the page too unless `html_path` is NULL.
 * Of the arguments it heeds the table options and the filters. */
bool print_run_view(const struct arguments *arguments, const char *trace_path,
                    const char *html_path, FILE *out, struct bough_error *error);

#endif
