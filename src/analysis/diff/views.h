/* The views of two runs compared. */
#ifndef BOUGH_ANALYSIS_DIFF_VIEWS_H
#define BOUGH_ANALYSIS_DIFF_VIEWS_H

#include "analysis/diff/diff.h"

enum diff_rows { DIFF_BY_BRANCH, DIFF_BY_FUNCTION, DIFF_BY_LINE };

void summarise_diff(const struct diff *diff, struct table *table);
/* Functions and lines are ranked by their change in `metric`. Lines need a diff that has them. */
void tabulate_diff_rows(const struct diff *diff, enum diff_rows rows, enum metric metric,
                        struct table *table);

/* What a part of each run came to. A side that lacks it is not `known`. */
struct compared_part {
    const char *name;
    bool known[SIDES];
    uint64_t totals[SIDES][METRIC_COUNT];
    bool fails_gate;
};

/* The summary is of the parts that both runs have. */
void tabulate_part_diff(const struct compared_part *parts, size_t count, struct table *table);

/* Why its cycles changed, as in "memory +1,200, work -300". Free it. */
char *describe_change(const struct compared_place *place);

#endif
