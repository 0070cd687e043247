/* Medians, which a busy machine's few slow runs do not move. */
#ifndef BOUGH_TUNE_STATISTICS_H
#define BOUGH_TUNE_STATISTICS_H

#include <stddef.h>

/* Fewer values have no 95% interval. */
enum { FEWEST_VALUES = 6 };

struct median {
    double value, low, high; /* The interval holds the true median 95 times in 100, or more. */
};

/* Takes FEWEST_VALUES to a thousand. */
struct median median_of(const double *values, size_t count);

#endif
