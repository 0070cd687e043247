/* Simulation points for a study of branches. Intervals that run the same code can still differ in
 * their misses, so each phase is stood for by the interval whose miss rates, under predictors from
 * weak to strong, are nearest to the phase's own. */
#ifndef BOUGH_ANALYSIS_SIMULATE_TYPICAL_POINTS_H
#define BOUGH_ANALYSIS_SIMULATE_TYPICAL_POINTS_H

#include "analysis/phases/program/clusters.h"

/* Free both results whether or not this succeeds. */
bool choose_typical_points(struct intervals *intervals, struct clustering *clustering,
                           struct subject *subject, const struct cluster_options *options,
                           struct bough_error *error);

#endif
