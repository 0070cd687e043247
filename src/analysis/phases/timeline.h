/* A branch's life in a bounded number of equal stretches, for drawing. Its clock is the branch's
 * own samples. When the stretches run out, neighbours are merged. */
#ifndef BOUGH_ANALYSIS_PHASES_TIMELINE_H
#define BOUGH_ANALYSIS_PHASES_TIMELINE_H

#include "base/memory.h"

#include <stdint.h>

enum { TIMELINE_POINTS = 128, SPARKLINE_WIDTH = 16 };

struct timeline_point {
    float taken, missed; /* Shares of the executions. */
};

/* A zeroed timeline is empty; free `points.items`. */
struct timeline {
    ARRAY(struct timeline_point) points;
    unsigned merges; /* A point is 1 << merges samples. */
    uint64_t open_samples;
    double open_taken, open_missed;
};

void timeline_add(struct timeline *timeline, double taken_share, double missed_share);

struct sparkline {
    char text[SPARKLINE_WIDTH * sizeof "▁"];
};

/* Low bars are not taken and high bars taken. Shorter than usual if there are few samples. */
struct sparkline timeline_sparkline(const struct timeline *timeline);

#endif
