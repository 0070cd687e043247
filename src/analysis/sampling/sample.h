/* A long run's misses, from as many windows as its costliest branches need. A pass then visits some
 * of those windows again, for their contexts and their time. docs/report.md has the method. */
#ifndef BOUGH_ANALYSIS_SAMPLING_SAMPLE_H
#define BOUGH_ANALYSIS_SAMPLING_SAMPLE_H

#include "analysis/sampling/estimates.h"
#include "analysis/sampling/simulator.h"

struct window_time {
    double ticks, instructions;
};

struct run_sample {
    struct run_estimates estimates; /* Whole once the pass has ended. */

    /* By chunk, as a pass takes them. */
    uint8_t *chunk_uses;
    uint64_t **chunk_misses;
    uint64_t chunk_count;

    ARRAY(struct window_time) times;
    uint64_t timed_chunk;

    /* Only the pass can tell which events of a cut subject are selected, so it counts them again.
     */
    struct window_layout layout;
    struct window_counter counter;
    size_t counted_window;
    ARRAY(uint32_t) misses;
};

/* Takes none if the run is short enough to simulate whole. With `visits_all`, the pass is to read
 * every chunk anyway. Free the sample whether or not this succeeds. */
bool take_sample(struct run_sample *sample, struct subject *subject, bool visits_all,
                 struct bough_error *error);
void sample_free(struct run_sample *sample);

static inline bool is_sampled(const struct run_sample *sample)
{
    return sample->chunk_uses;
}

void sample_join(struct run_sample *sample, struct pass *pass);
/* After the pass, as a share of the run's cycles. */
double sampled_cycles_error(const struct run_sample *sample);

#endif
