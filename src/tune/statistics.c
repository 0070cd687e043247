#include "tune/statistics.h"

#include "base/memory.h"

#include <math.h>

#define TAIL 0.025

static int rising(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The number of values below the true median is binomial. */
static size_t values_outside_interval(size_t count)
{
    size_t outside = 0;
    double term = ldexp(1, -(int)count);
    for (double tail = term;; outside++) {
        term *= (double)(count - outside) / (double)(outside + 1);
        tail += term;
        if (tail > TAIL)
            return outside;
    }
}

struct median median_of(const double *values, size_t count)
{
    double *sorted = memcpy(allocate(count, sizeof *sorted), values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, rising);
    size_t outside = values_outside_interval(count);
    struct median median = {(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[outside],
                            sorted[count - 1 - outside]};
    free(sorted);
    return median;
}
