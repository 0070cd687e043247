/* Estimates a whole run's score from the intervals that represent its phases. */
#ifndef BOUGH_ANALYSIS_SIMULATE_REPRESENTATIVES_H
#define BOUGH_ANALYSIS_SIMULATE_REPRESENTATIVES_H

#include "analysis/simulate/scoring.h"

/* Like score_trace, but gives only totals, and sets the share simulated. Of the window it uses the
 * interval, as in cut_intervals, and the warm-up, in conditional branches. */
bool score_representatives(struct scoring *scoring, struct subject *subject,
                           struct bough_error *error);

#endif
