/* How the hot paths move between two runs. */
#ifndef BOUGH_ANALYSIS_DIFF_PATH_DIFF_H
#define BOUGH_ANALYSIS_DIFF_PATH_DIFF_H

#include "analysis/paths/verdicts.h"
#include "base/table.h"

/* A row for each path of either run, those whose share of the run moved most first. */
void tabulate_path_diff(const struct flows *before, const struct flows *after, struct table *table);

#endif
