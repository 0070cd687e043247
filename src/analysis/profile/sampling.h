/* The windows in which a long run is simulated, and the estimates of each site's misses that they
 * give. docs/report.md has the method. */
#ifndef BOUGH_ANALYSIS_PROFILE_SAMPLING_H
#define BOUGH_ANALYSIS_PROFILE_SAMPLING_H

#include "analysis/pass.h"

/* As a pass's `chunk_uses`, to free; or NULL if the run is short enough to simulate whole. Each
 * `round` from 0 takes more of it. */
uint8_t *choose_windows(const struct subject *subject, unsigned round);

/* Sums over the windows, of a count and of the amount that it is set against. */
struct ratio_sums {
    double count, amount, count_squares, amount_squares, products;
    uint32_t windows; /* Those with any amount. */
};

void ratio_sums_add(struct ratio_sums *sums, double count, double amount);
/* Half the width of a 95% interval for the count in `whole`, of which the windows are a sample. */
double ratio_error(const struct ratio_sums *sums, double whole);

/* The same as a share of that count. */
double ratio_share_error(const struct ratio_sums *sums, double whole);

struct window_counts {
    uint32_t executed, misses;
};

/* Zeroed, it is ready. */
struct window_tally {
    ARRAY(struct window_counts) open; /* By site, in the current window. */
    ARRAY(uint32_t) met;
    ARRAY(struct ratio_sums) sites;   /* Misses against executions. */
    struct ratio_sums misses, cycles; /* Against events, and against instructions. */
    double open_ticks, open_instructions;
    uint32_t window;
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

#endif
