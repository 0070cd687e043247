/* The estimates of misses, with their errors, that a run's windows give. */
#ifndef BOUGH_ANALYSIS_PROFILE_SAMPLING_H
#define BOUGH_ANALYSIS_PROFILE_SAMPLING_H

#include "analysis/profile/windows.h"

/* Sums over the windows of a count and of the amount that it is set against, each times its
 * window's weight. The last three also have the share of that weight that stands for what was not
 * seen. */
struct ratio_sums {
    double count, amount;
    double seen_count, seen_amount; /* Without the weights. */
    double count_squares, amount_squares, products;
};

/* The same for the whole run, whose windows differ little from their neighbours. So the last three
 * are of those differences. */
struct run_sums {
    struct ratio_sums sums;
    double last_count, last_amount;
    size_t windows;
};

struct window_counts {
    uint32_t executed, misses;
};

/* Set `plan`, and zero the rest. */
struct window_tally {
    const struct window_plan *plan;
    ARRAY(struct ratio_sums) sites; /* Misses against executions. */
    struct run_sums misses, cycles; /* Against events, and against instructions. */

    /* The window at hand. */
    uint64_t chunk;
    ARRAY(struct window_counts) open; /* By site. */
    ARRAY(uint32_t) met;
    double events, ticks, timed_instructions;
};

void window_tally_take(struct window_tally *tally, const struct slice *slice);
/* Call after the last slice. */
void window_tally_close(struct window_tally *tally);
void window_tally_free(struct window_tally *tally);

struct estimate {
    double value, error; /* The second is half the width of a 95% interval. */
};

/* By site; free them. The subject has its census. */
struct estimate *estimate_misses(const struct window_tally *tally, const struct subject *subject);
/* As an estimate's error, for a share of the run's count. */
double run_error(const struct window_tally *tally, const struct run_sums *run);

#endif
