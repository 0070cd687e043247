/* The search for an earlier branch, or two, whose outcome predicts another's. */
#ifndef BOUGH_ANALYSIS_CAUSES_LEADER_H
#define BOUGH_ANALYSIS_CAUSES_LEADER_H

#include "analysis/causes/copies.h"
#include "analysis/causes/excerpt.h"

struct leaders {
    uint32_t sites[2]; /* The second only if one does not suffice. NO_SITE if none. */
    double misses;     /* The rate that they leave. */
    unsigned distance; /* Conditional branches from the first to its follower, typically. */
};

/* Finds leaders that leave a miss rate of `enough` or less. The history must not be empty. */
struct leaders find_leaders(const struct history *history, const struct copies *copies,
                            double enough);

#endif
