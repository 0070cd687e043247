/* The search for a call, some way up the stack, that tells a branch's outcomes apart. */
#ifndef BOUGH_ANALYSIS_CAUSES_BY_CALLER_H
#define BOUGH_ANALYSIS_CAUSES_BY_CALLER_H

#include "analysis/causes/excerpt.h"
#include "analysis/stack/contexts.h"

struct caller_split {
    /* The two calls under which it differs most, the commoner first. NO_SITE if there are none. */
    uint32_t calls[2];
    double taken[2];  /* Its share taken under each. */
    double misses;    /* The rate that a direction for each call leaves. */
    double explained; /* The share of its variance that the calls explain. */
};

/* The nearest level of calls that leaves a miss rate of at most `enough`, or explains at least
 * `least_explained`. The history must not be empty. */
struct caller_split split_by_caller(const struct history *history, const struct context_tree *tree,
                                    double enough, double least_explained);

#endif
