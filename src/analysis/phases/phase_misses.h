/* Where a predictor's misses gather: in biased phases, in unbiased ones, or at the changes. */
#ifndef BOUGH_ANALYSIS_PHASES_PHASE_MISSES_H
#define BOUGH_ANALYSIS_PHASES_PHASE_MISSES_H

#include "analysis/phases/phases.h"

bool tabulate_phase_misses(struct subject *subject, const struct granularities *granularities,
                           struct table *table, struct bough_error *error);

#endif
