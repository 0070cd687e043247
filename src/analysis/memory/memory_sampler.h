/* Cuts each load's and store's addresses and values into samples, and finds the runs of one label.
 * Each thread has samples of its own; a remainder starts none. */
#ifndef BOUGH_ANALYSIS_MEMORY_MEMORY_SAMPLER_H
#define BOUGH_ANALYSIS_MEMORY_MEMORY_SAMPLER_H

#include "analysis/memory/borders.h"
#include "analysis/memory/memory_labels.h"
#include "trace/memory_reader.h"

enum { MAX_MEMORY_GRANULARITY = 10000000, KEPT_LABELS = 4 };
enum aspect { ASPECT_ADDRESS, ASPECT_VALUE, ASPECTS };

struct memory_phase {
    struct label label;
    uint64_t samples;
    uint32_t thread;
};

/* One aspect of one site at one granularity. */
struct memory_track {
    uint64_t samples, changes, dominated_samples;
    uint64_t lasting_samples;               /* Dominated ones that repeat the label before. */
    struct memory_phase open, longest;      /* The longest of those that are not varied. */
    struct label first_labels[KEPT_LABELS]; /* Those of its first phases. */
    uint64_t sample_start, previous_start;
    border_list borders;
};

struct memory_site {
    uint64_t executed;
    struct memory_track *tracks; /* By granularity and aspect; NULL if it has no sample. */
};

struct memory_sampler {
    struct memory_reader *reader;
    struct subject *accesses; /* Selects sites and threads. */
    const struct granularities *granularities;
    size_t budget; /* The bytes for samples in the making. Sites that do not fit wait for another
                      pass. */
    /* May be NULL. `track` numbers it among all sites' tracks. */
    void (*on_phase)(void *context, uint32_t track, const struct memory_phase *phase);
    void *context;
    struct memory_site *sites;
};

/* Set the fields above `sites`, and call memory_sampler_free whether or not this succeeds. */
bool memory_sampler_run(struct memory_sampler *sampler, struct bough_error *error);
void memory_sampler_free(struct memory_sampler *sampler);

static inline size_t tracks_per_site(const struct memory_sampler *sampler)
{
    return sampler->granularities->count * ASPECTS;
}

#endif
