/* The estimates of misses, with their errors, that a run's windows give. */
#ifndef BOUGH_ANALYSIS_SAMPLING_ESTIMATES_H
#define BOUGH_ANALYSIS_SAMPLING_ESTIMATES_H

#include "analysis/sampling/windows.h"

/* What too short a warm-up may have added to a count, as a share of it. Every error includes it. */
#define WARM_UP_DOUBT 0.08

struct estimate {
    double value, error; /* The second is half the width of a 95% interval. */
};

/* Over the windows. */
struct window_sums {
    double misses, executed; /* Each times its window's weight. */
    double seen_misses, seen_executed;
    double executed_squares; /* Weighted for what was not seen. */
    double variance;         /* Of `misses`, about the site's rate. */
    double hidden_rate;      /* By how much the rate may differ, unnoticed, beside a window. */
};

static inline double whole_variance(const struct window_sums *sums)
{
    return sums->variance + sums->hidden_rate * sums->hidden_rate * sums->executed_squares;
}

struct run_estimates {
    struct estimate *sites;
    struct window_sums *sums; /* By site too. */
    double total, error;      /* The second is a share of the first. */
    size_t windows;
    double simulated_share;
};

/* Whether a site's exact counts leave its misses open. */
bool needs_windows(const struct subject *subject, uint32_t site);

/* Replaces any earlier estimates. */
void estimate_misses(struct run_estimates *estimates, const struct window_layout *layout);
/* Replaces those of the windows by the counts of a whole simulation. */
void take_whole_counts(struct run_estimates *estimates, const struct window_layout *layout,
                       const uint64_t *site_misses);
void estimates_free(struct run_estimates *estimates);

/* By window: its stratum's part in the sites' variances, each times its importance. Free them. */
double *variances_by_window(const struct run_estimates *estimates,
                            const struct window_layout *layout, const double *importances);

#endif
