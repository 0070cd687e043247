/* Every strategy on every function of a trace. */
#ifndef BOUGH_ANALYSIS_PATHS_CONTEST_H
#define BOUGH_ANALYSIS_PATHS_CONTEST_H

#include "analysis/paths/policies.h"
#include "analysis/paths/verdicts.h"
#include "base/table.h"

/* Profiles the program's paths with their successions, and runs the policies as they come. */
bool profile_with_policies(struct program *program, struct policies *policies, size_t max_paths,
                           struct bough_error *error);

/* A row for each function and strategy, or with `totals_only` for each strategy. */
void tabulate_contest(const struct flows *flows, const struct policies *policies, bool totals_only,
                      struct table *table);

#endif
