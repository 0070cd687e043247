#include "analysis/phases/program/kmeans.h"

#include "base/interner.h"

#include <math.h>

enum { STARTS = 5, MOST_ITERATIONS = 100 };

double squared_distance(const double *a, const double *b, size_t dimensions)
{
    double sum = 0;
    for (size_t i = 0; i < dimensions; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum;
}

size_t nearest_centre(const struct centres *centres, const double *point, size_t dimensions)
{
    size_t best = 0;
    double least = INFINITY;
    for (size_t i = 0; i < centres->count; i++) {
        double distance = squared_distance(centres->centres + i * dimensions, point, dimensions);
        if (distance < least) {
            least = distance;
            best = i;
        }
    }
    return best;
}

static const double *point_at(const struct point_set *points, size_t index)
{
    return points->coordinates + index * points->dimensions;
}

/* k-means++: each centre is a point drawn by its squared distance from those before. */
static struct centres seed_centres(const struct point_set *points, size_t k, uint64_t start)
{
    size_t dimensions = points->dimensions;
    struct centres centres = {.centres = allocate(k * dimensions, sizeof(double))};
    double *odds = allocate(points->count, sizeof *odds), total = (double)points->count;
    for (size_t i = 0; i < points->count; i++)
        odds[i] = 1;
    while (centres.count < k && total > 0) {
        uint64_t key[] = {start, k, centres.count};
        double draw = total * ldexp((double)(hash_bytes(key, sizeof key) >> 11), -53);
        size_t chosen = 0;
        while (chosen + 1 < points->count && (draw -= odds[chosen]) >= 0)
            chosen++;
        memcpy(centres.centres + centres.count * dimensions, point_at(points, chosen),
               dimensions * sizeof(double));
        total = 0;
        for (size_t i = 0; i < points->count; i++) {
            double distance =
                squared_distance(point_at(points, i), point_at(points, chosen), dimensions);
            odds[i] = centres.count == 0 ? distance : MIN(odds[i], distance);
            total += odds[i];
        }
        centres.count++;
    }
    free(odds);
    return centres;
}

/* One round of Lloyd's algorithm. Returns whether any point changed its centre. */
static bool move_centres(struct centres *centres, const struct point_set *points, size_t *labels,
                         size_t *sizes)
{
    size_t dimensions = points->dimensions;
    double *sums = allocate(centres->count * dimensions, sizeof *sums);
    memset(sizes, 0, centres->count * sizeof *sizes);
    bool moved = false;
    for (size_t i = 0; i < points->count; i++) {
        size_t label = nearest_centre(centres, point_at(points, i), dimensions);
        moved |= label != labels[i];
        sizes[labels[i] = label]++;
        for (size_t k = 0; k < dimensions; k++)
            sums[label * dimensions + k] += point_at(points, i)[k];
    }
    for (size_t i = 0; i < centres->count * dimensions; i++) {
        size_t size = sizes[i / dimensions];
        if (size > 0)
            centres->centres[i] = sums[i] / (double)size;
    }
    free(sums);
    return moved;
}

/* Returns the summed squared distance, and sets the score. */
static double converge(struct centres *centres, const struct point_set *points,
                       double least_variance)
{
    size_t *labels = allocate(points->count, sizeof *labels);
    size_t *sizes = allocate(centres->count, sizeof *sizes);
    for (int i = 0;
         i < MOST_ITERATIONS && (move_centres(centres, points, labels, sizes) || i == 0);)
        i++;
    double distortion = 0, n = (double)points->count, d = (double)points->dimensions;
    for (size_t i = 0; i < points->count; i++)
        distortion +=
            squared_distance(point_at(points, i), centres->centres + labels[i] * points->dimensions,
                             points->dimensions);
    double variance = MAX(distortion / (n * d), least_variance);
    centres->score =
        -n * d / 2 * (log(2 * M_PI * variance) + 1) - (double)centres->count * (d + 1) / 2 * log(n);
    for (size_t i = 0; i < centres->count; i++)
        if (sizes[i] > 0)
            centres->score += (double)sizes[i] * log((double)sizes[i] / n);
    free(labels);
    free(sizes);
    return distortion;
}

struct centres fit_centres(const struct point_set *points, size_t k, double least_variance)
{
    struct centres best = {0};
    double least = 0;
    for (uint64_t start = 0; start < STARTS; start++) {
        struct centres tried = seed_centres(points, k, start);
        double distortion = converge(&tried, points, least_variance);
        bool is_better = start == 0 || distortion < least;
        free(is_better ? best.centres : tried.centres);
        if (is_better) {
            best = tried;
            least = distortion;
        }
    }
    return best;
}

struct centres choose_centres(const struct point_set *points, size_t most, double least_variance)
{
    struct centres *fits = allocate(most, sizeof *fits);
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < most; i++) {
        fits[i] = fit_centres(points, i + 1, least_variance);
        low = MIN(low, fits[i].score);
        high = MAX(high, fits[i].score);
    }
    size_t chosen = 0;
    while (chosen + 1 < most && fits[chosen].score < low + 0.9 * (high - low))
        chosen++;
    struct centres result = fits[chosen];
    fits[chosen].centres = NULL;
    for (size_t i = 0; i < most; i++)
        free(fits[i].centres);
    free(fits);
    return result;
}
