/* Runs a model over a trace, or over evenly spread windows of a long one, and counts each site's
 * mispredictions. */
#ifndef BOUGH_ANALYSIS_CAUSES_SIMULATION_H
#define BOUGH_ANALYSIS_CAUSES_SIMULATION_H

#include "analysis/callers.h"
#include "analysis/causes/excerpt.h"
#include "analysis/miss_model.h"
#include "analysis/phases/sampler.h"

/* In conditional branches. Of a longer trace than the first, a twentieth is simulated, within the
 * other two bounds. */
enum { LONGEST_WHOLE_TRACE = 24000000, SMALLEST_SAMPLE = 10000000, LARGEST_SAMPLE = 24000000 };

struct simulation_options {
    bool exact;
    bool keep_evidence;      /* Fill `excerpt` and `callers`. */
    struct sampler *sampler; /* If not NULL, it is run over the whole trace too. */
};

struct simulation {
    uint32_t site_count;
    struct bough_counts *counts; /* By site. Always exact. */
    uint64_t *mispredicts;       /* By site. Estimates if there are windows. */
    size_t windows;              /* 0 if all was simulated. */
    double simulated_share;
    double error; /* Twice the standard error of the total, as a share of it. */
    struct excerpt excerpt;
    struct callers *callers;
};

/* Free the simulation whether or not this succeeds. */
bool simulate(struct simulation *simulation, struct subject *subject, struct miss_model *model,
              const struct simulation_options *options, struct bough_error *error);
void simulation_free(struct simulation *simulation);

/* Whether a site ran, and is one that the model could get wrong. Returns count only if it did. */
bool simulation_scores(const struct simulation *simulation, const struct subject *subject,
                       const struct miss_model *model, uint32_t site);

#endif
