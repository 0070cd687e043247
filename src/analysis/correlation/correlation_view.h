/* The tables of `bough correlate`. */
#ifndef BOUGH_ANALYSIS_CORRELATION_CORRELATION_VIEW_H
#define BOUGH_ANALYSIS_CORRELATION_CORRELATION_VIEW_H

#include "analysis/correlation/profile.h"
#include "analysis/filter.h"
#include "base/table.h"

struct correlation_view {
    double least_gain;
    enum run_role scored;
    bool by_path; /* A row for each path that predicts, in place of one for each branch. */
    struct filter filter;
};

void tabulate_correlation(const struct profile *profile, const struct correlation_view *view,
                          struct table *table);

#endif
