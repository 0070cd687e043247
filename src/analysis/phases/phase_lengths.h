/* How long phases are, for hot and for cold branches. */
#ifndef BOUGH_ANALYSIS_PHASES_PHASE_LENGTHS_H
#define BOUGH_ANALYSIS_PHASES_PHASE_LENGTHS_H

#include "analysis/phases/phases.h"

/* Phases of up to 1, 2, 4... samples. */
struct length_class {
    uint64_t phases, samples;
};

struct length_track {
    uint32_t thread;
    enum bias bias;
    uint64_t samples; /* In the open phase. */
    ARRAY(struct length_class) classes;
};

/* A zeroed one is empty. */
struct phase_lengths {
    struct granularities granularities;
    ARRAY(struct length_track) tracks; /* By site and granularity. */
};

/* Call before the sampler takes its first batch. */
void phase_lengths_listen(struct phase_lengths *lengths, struct sampler *sampler);
/* The sampler has finished. */
void tabulate_phase_lengths(struct phase_lengths *lengths, struct subject *subject,
                            const struct sampler *sampler, struct table *table);
void phase_lengths_free(struct phase_lengths *lengths);

/* Hot branches are the busiest that together make nine tenths of the selected executions. Returns
 * the executions of the least of them. */
uint64_t least_hot_count(struct subject *subject, const struct sampler *sampler);

#endif
