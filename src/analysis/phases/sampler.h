/* Cuts every conditional branch's outcomes into samples, at several granularities in one pass, and
 * counts its phases. Each stream has samples of its own; a remainder starts none. */
#ifndef BOUGH_ANALYSIS_PHASES_SAMPLER_H
#define BOUGH_ANALYSIS_PHASES_SAMPLER_H

#include "analysis/pass.h"
#include "analysis/phases/fuzzy.h"
#include "analysis/phases/timeline.h"

#include <bough/trace.h>

enum { MAX_GRANULARITIES = 16, MAX_GRANULARITY = 1000000000 };

struct granularities {
    uint32_t sizes[MAX_GRANULARITIES];
    size_t count;
};

extern const struct granularities default_granularities;

/* One branch at one granularity. */
struct track {
    struct phase_totals totals;
    struct phase_run run;
    uint64_t sample_end, taken_before_sample; /* In this stream. */
};

/* A branch that has had a sample. */
struct sampled_branch {
    struct timeline timeline; /* At the finest granularity. */
    struct track tracks[];
};

struct sampled_site {
    struct bough_counts counts; /* Of the streams that have ended. */
    struct bough_counts stream;
    uint32_t stride; /* The executions that its countdown was set to; 0 if not yet met. */
    struct sampled_branch *branch; /* NULL until its first sample. */
};

struct sample {
    uint32_t site, thread, taken;
    size_t granularity; /* An index. */
};

struct sampler {
    struct granularities granularities;
    void (*on_sample)(void *context, const struct sample *sample); /* May be NULL. */
    void *context;

    size_t finest;
    uint32_t thread;
    ARRAY(int64_t) countdowns;
    ARRAY(struct sampled_site) sites;
    ARRAY(uint32_t) met; /* In this stream. */
};

void sampler_init(struct sampler *sampler, const struct granularities *granularities);
struct consumer sampler_consumer(struct sampler *sampler);
/* For those who feed it themselves. Events that are not conditional branches are ignored. */
void sampler_take(struct sampler *sampler, const struct bough_batch *batch);
/* Call after the last batch. */
void sampler_end_stream(struct sampler *sampler);
void sampler_free(struct sampler *sampler);

/* NULL if the site has no full sample at that granularity. */
const struct phase_totals *sampler_totals(const struct sampler *sampler, uint32_t site,
                                          size_t granularity);

#endif
