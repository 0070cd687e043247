/* The table of `bough superblocks`. */
#ifndef BOUGH_ANALYSIS_PATHS_CONTEST_VIEW_H
#define BOUGH_ANALYSIS_PATHS_CONTEST_VIEW_H

#include "analysis/paths/contest.h"
#include "base/table.h"

/* A row for each function and strategy, or with `totals_only` for each strategy. */
void tabulate_contest(const struct flows *flows, const struct policies *policies, bool totals_only,
                      struct table *table);

#endif
