/* Stretches of a run, kept so that they can be timed again with one thing changed. */
#ifndef BOUGH_TIMING_WHAT_IF_H
#define BOUGH_TIMING_WHAT_IF_H

#include "base/memory.h"
#include "timing/back_end.h"

struct timed_stretch {
    ARRAY(struct timed_event) events;
    ARRAY(struct cache_outcome) outcomes;
    ARRAY(uint32_t) missed_sites; /* And each execution of a conditional move. */
};

/* All of a short run, and evenly spread stretches of a long one. Zeroed, it is empty. */
struct timed_excerpt {
    ARRAY(struct timed_stretch) stretches;
    uint64_t offered;
    unsigned halvings; /* One stretch in 1 << halvings is kept. */
};

/* The events' blocks must outlive the excerpt. `outcomes` may be NULL. */
void timed_excerpt_append(struct timed_excerpt *excerpt, const struct timed_event *events,
                          size_t count, const struct cache_outcome *outcomes);
void timed_excerpt_free(struct timed_excerpt *excerpt);

struct what_if {
    const struct timed_excerpt *excerpt;
    const struct cpu *cpu;
    uint32_t penalty; /* As in a timing job. */
};

/* These give the cycles that a change saves for each miss of a branch, which may be below 0; or NAN
 * if the excerpt has too few of those. */

/* If its copies, `sites`, were never mispredicted. */
double saving_if_predicted(const struct what_if *trial, const uint32_t *sites, size_t count);
/* If both its sides always ran, and selects chose between their results. Also NAN if its sides do
 * not soon join again, or make a call. */
double saving_if_branchless(const struct what_if *trial, uint32_t site);

/* The same for each execution of a conditional move, if it were a branch around a plain move. */
double saving_if_branched(const struct what_if *trial, uint32_t site);

#endif
