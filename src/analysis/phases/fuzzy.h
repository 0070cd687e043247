/* Fuzzy sampling, after Rajagopalan and Malloy: a sample of a branch's outcomes belongs by degrees
 * to three sets, and is labelled with the strongest. A phase is a run of samples with one label. */
#ifndef BOUGH_ANALYSIS_PHASES_FUZZY_H
#define BOUGH_ANALYSIS_PHASES_FUZZY_H

#include <stdint.h>

enum bias { BIAS_TAKEN, BIAS_NOT_TAKEN, BIAS_NEITHER };

/* At exactly three quarters or one quarter taken, the biased label wins. */
static inline enum bias bias_of(uint64_t taken, uint64_t length)
{
    return 4 * taken >= 3 * length ? BIAS_TAKEN
           : 4 * taken <= length   ? BIAS_NOT_TAKEN
                                   : BIAS_NEITHER;
}

const char *bias_name(enum bias bias);

struct grades {
    double taken, not_taken, neither;
};

struct grades grades_of(uint64_t taken, uint64_t length);

/* How often neighbouring samples would differ in label if outcomes were independent. */
double chance_of_change(double taken_share, uint64_t granularity);

/* The phases of one branch in one stream. Zeroed, it has seen no sample. */
struct phase_run {
    uint64_t samples, changes, taken;
    uint64_t phase_length, phase_taken; /* Of the phase that is still open. */
    uint64_t closed_minority;           /* Outcomes against their phase's majority. */
    uint64_t longest;                   /* In executions. */
    enum bias bias;
};

void phase_run_add(struct phase_run *run, uint64_t taken, uint64_t granularity);

/* The phases of one branch, summed over streams. */
struct phase_totals {
    uint64_t samples, changes;
    uint64_t gain; /* Mispredictions that a direction per phase saves over one direction. */
    uint64_t
        outside_longest; /* Sampled executions that are not in the longest phase of their stream. */
    double chance_changes;
};

/* Adds a stream's run, and resets it. */
void phase_totals_absorb(struct phase_totals *totals, struct phase_run *run, uint64_t granularity);

#endif
