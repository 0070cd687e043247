/* A run that did less work has fewer mispredictions, and would pass any gate. */
#ifndef BOUGH_ANALYSIS_DIFF_GATE_H
#define BOUGH_ANALYSIS_DIFF_GATE_H

#include "analysis/profile/costs.h"
#include "analysis/subject.h"

/* Fails, with the reason, unless both runs are whole and ended alike. Call it after their passes.
 */
bool runs_can_be_gated(struct subject *before, struct subject *after, struct bough_error *error);

/* The same for a gate on this metric in particular. */
bool metric_can_be_gated(const struct subject *before, const struct subject *after,
                         enum metric metric, struct bough_error *error);

#endif
