/* The estimates of misses, with their errors, that a run's windows give. */
#ifndef BOUGH_ANALYSIS_SAMPLING_ESTIMATES_H
#define BOUGH_ANALYSIS_SAMPLING_ESTIMATES_H

#include "analysis/sampling/windows.h"

struct estimate {
    double value, error; /* The second is half the width of a 95% interval. */
};

/* Over the windows. */
struct window_sums {
    double misses, executed; /* Each times its window's weight. */
    double seen_misses, seen_executed;
    double executed_squares; /* Weighted for what was not seen. */
    double variance;         /* Of `misses`, about the site's rate. */
};

struct run_estimates {
    struct estimate *sites;
    struct window_sums *sums; /* By site too. */
    double error;           /* Of the total, as a share of it. */
    size_t windows;
    double simulated_share;
};

/* Whether a site's exact counts leave its misses open. */
bool needs_windows(const struct subject *subject, uint32_t site);

/* Replaces any earlier estimates. `doubt` is added to each error, as a share of its value. */
void estimate_misses(struct run_estimates *estimates, const struct window_layout *layout,
                     double doubt);
void estimates_free(struct run_estimates *estimates);

/* By window: its stratum's part in the sites' variances, each times its importance. Free them. */
double *variances_by_window(const struct run_estimates *estimates,
                            const struct window_layout *layout, const double *importances);

#endif
