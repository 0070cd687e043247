/* A trace's events, one by one. */
#ifndef BOUGH_REPORT_DUMP_H
#define BOUGH_REPORT_DUMP_H

#include "analysis/subject.h"
#include "base/table.h"

#include <stdio.h>

/* Writes "ADDRESS T" or "ADDRESS N" for each conditional branch and, if `all`, "ADDRESS KIND
 * TARGET" for other branches and a line for each mark. With a `table`, which must write to `out`,
 * gives it a row for each instead. Stops early once writing to `out` has failed. */
bool dump_events(struct subject *subject, bool all, FILE *out, struct table *table,
                 struct bough_error *error);

#endif
