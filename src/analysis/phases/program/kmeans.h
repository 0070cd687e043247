/* k-means, with k chosen by the Bayesian information criterion as SimPoint does. */
#ifndef BOUGH_ANALYSIS_PHASES_PROGRAM_KMEANS_H
#define BOUGH_ANALYSIS_PHASES_PROGRAM_KMEANS_H

#include <stddef.h>
#include <stdint.h>

struct point_set {
    const double *coordinates; /* Point after point. */
    size_t count, dimensions;
};

/* Free `centres`. */
struct centres {
    double *centres;
    size_t count;
    double score;
};

/* The best of several seeded starts. Has fewer than `k` centres if the points allow no more. In the
 * score, no variance counts as less than `least_variance`. */
struct centres fit_centres(const struct point_set *points, size_t k, double least_variance);
/* The fewest centres, up to `most`, that score within a tenth of the range from the best. */
struct centres choose_centres(const struct point_set *points, size_t most, double least_variance);

size_t nearest_centre(const struct centres *centres, const double *point, size_t dimensions);
double squared_distance(const double *a, const double *b, size_t dimensions);

#endif
