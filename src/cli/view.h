/* What the commands that look at a trace have in common. */
#ifndef BOUGH_CLI_VIEW_H
#define BOUGH_CLI_VIEW_H

#include "analysis/subject.h"
#include "cli/command.h"

/* open_trace, with the filters, the model and a progress display. A failure leaves the subject
 * zeroed. */
bool open_subject(struct subject *subject, const struct arguments *arguments, const char *path,
                  struct bough_error *error);

/* Fails if the trace cannot give a metric that was asked for. METRIC_COUNT is none. */
bool check_metric(const struct subject *subject, enum metric metric, struct bough_error *error);
void warn_if_nothing_selected(struct subject *subject);

/* Opens the TRACE operand, has `tabulate` fill a table on standard output, and returns the exit
 * status. */
int view_trace(const struct arguments *arguments,
               bool (*tabulate)(struct subject *subject, struct table *table,
                                struct bough_error *error));

#endif
