/* The views of two runs compared. */
#ifndef BOUGH_ANALYSIS_DIFF_VIEWS_H
#define BOUGH_ANALYSIS_DIFF_VIEWS_H

#include "analysis/diff/diff.h"

enum diff_rows { DIFF_BY_BRANCH, DIFF_BY_FUNCTION, DIFF_BY_LINE };

void summarise_diff(const struct diff *diff, struct table *table);
/* Functions and lines are ranked by their change in `metric`. Lines need a diff that has them. */
void tabulate_diff_rows(const struct diff *diff, enum diff_rows rows, enum metric metric,
                        struct table *table);

/* Why its cycles changed, as in "memory +1,200, work -300". Free it. */
char *describe_change(const struct compared_place *place);

#endif
