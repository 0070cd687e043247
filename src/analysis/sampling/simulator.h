/* Runs the predictor over windows, each after a warm-up, on several threads. */
#ifndef BOUGH_ANALYSIS_SAMPLING_SIMULATOR_H
#define BOUGH_ANALYSIS_SAMPLING_SIMULATOR_H

#include "analysis/sampling/windows.h"

/* The window at hand. A zeroed one is empty. */
struct window_counter {
    ARRAY(struct site_count) by_site;
    ARRAY(uint32_t) met;
    uint64_t events;
};

/* `misses` are the places of those missed. */
void counter_take(struct window_counter *counter, const struct bough_batch *batch,
                  const uint32_t *misses, size_t miss_count);
/* Its counts replace the window's, and it is empty again. */
void counter_close(struct window_counter *counter, const struct subject *subject,
                   struct window *window);
void counter_free(struct window_counter *counter);

struct window_simulator;

/* It will store each window's misses in `chunk_misses`, as a pass takes them. */
struct window_simulator *simulator_create(struct subject *subject, uint64_t **chunk_misses);
/* Those that are not yet. */
bool simulate_windows(struct window_simulator *simulator, struct window_layout *layout,
                      struct bough_error *error);
/* Every chunk, and the windows among them again. Adds to `site_misses`. */
bool simulate_whole(struct window_simulator *simulator, struct window_layout *layout,
                    uint64_t *site_misses, struct bough_error *error);
/* For a run that misses so often, for each conditional branch. */
void lengthen_warm_up(struct window_simulator *simulator, double miss_rate);
/* In conditional branches, with its warm-up. */
double window_cost(const struct window_simulator *simulator);
void simulator_free(struct window_simulator *simulator);

#endif
