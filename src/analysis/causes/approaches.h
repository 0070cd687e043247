/* The commonest ways in which a run comes to a branch: the last few conditional branches before. */
#ifndef BOUGH_ANALYSIS_CAUSES_APPROACHES_H
#define BOUGH_ANALYSIS_CAUSES_APPROACHES_H

#include "analysis/causes/excerpt.h"

enum { APPROACH_LENGTH = 3, KEPT_APPROACHES = 4 };

struct approach {
    uint32_t events[APPROACH_LENGTH]; /* The earliest first. */
    uint32_t count, taken, missed;
};

struct approaches {
    struct approach commonest[KEPT_APPROACHES]; /* In order; a count of 0 ends them. */
    uint32_t count;                             /* Of the executions that were looked at. */
};

struct approaches find_approaches(const struct history *history);

#endif
