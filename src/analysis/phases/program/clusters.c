#include "analysis/phases/program/clusters.h"

#include "analysis/phases/program/kmeans.h"
#include "base/interner.h"

#include <math.h>

/* What moving a hundredth of an interval from one block to another does to a coordinate. Exact
 * traces give intervals that differ by far less, which would otherwise pass for phases. */
#define LEAST_VARIANCE (0.01 * 0.01 * 2 / 3)

enum { MOST_FITTED = 2000, INTERVALS_PER_CLUSTER = 3 };

/* Whether an interval is mostly a mix of its two neighbours, which differ. */
static bool straddles_border(const struct interval *interval)
{
    const double *before = interval[-1].point, *after = interval[1].point;
    double span = squared_distance(before, after, DIMENSIONS);
    double from_before = squared_distance(before, interval->point, DIMENSIONS);
    double from_after = squared_distance(after, interval->point, DIMENSIONS);
    if (span == 0 || MIN(from_before, from_after) < span / 2500)
        return false;
    return sqrt(from_before) + sqrt(from_after) < 1.02 * sqrt(span);
}

/* A thread's first and last intervals, and those across a border, would make phases of their own.
 */
static bool *find_typical(const struct intervals *intervals)
{
    const struct interval *list = intervals->list.items;
    size_t count = intervals->list.count;
    bool *typical = allocate(count, sizeof *typical);
    uint64_t length = 0;
    for (size_t i = 1; i + 1 < count; i++) {
        typical[i] = list[i - 1].thread == list[i].thread && list[i + 1].thread == list[i].thread &&
                     !straddles_border(&list[i]);
        length += typical[i] ? list[i].length : 0;
    }
    if (length < intervals->total_length / 2)
        memset(typical, true, count);
    return typical;
}

static struct centres find_centres(const struct intervals *intervals, const bool *typical,
                                   size_t most_clusters, enum cluster_count wanted)
{
    size_t count = intervals->list.count, fitted = 0, met = 0;
    double *coordinates = allocate(MIN(count, MOST_FITTED) * DIMENSIONS, sizeof *coordinates);
    for (uint64_t i = 0; i < count; i++) {
        if (!typical[i])
            continue;
        /* A reservoir sample, since a stride could fall in step with the program. */
        size_t place = ++met <= MOST_FITTED ? fitted++ : (hash_bytes(&i, sizeof i) >> 32) % met;
        if (place < MOST_FITTED)
            memcpy(coordinates + place * DIMENSIONS, intervals->list.items[i].point,
                   DIMENSIONS * sizeof *coordinates);
    }
    size_t most = MIN(most_clusters, (fitted + INTERVALS_PER_CLUSTER - 1) / INTERVALS_PER_CLUSTER);
    struct centres centres = (wanted == FEWEST_CLUSTERS ? choose_centres : fit_centres)(
        &(struct point_set){coordinates, fitted, DIMENSIONS}, most, LEAST_VARIANCE);
    free(coordinates);
    return centres;
}

struct clustering cluster_intervals(const struct intervals *intervals, size_t most_clusters,
                                    enum cluster_count wanted)
{
    bool *typical = find_typical(intervals);
    struct centres centres = find_centres(
        intervals, typical, most_clusters ? most_clusters : DEFAULT_MOST_CLUSTERS, wanted);
    struct clustering clustering = {.labels = allocate(intervals->list.count, sizeof(uint32_t))};
    size_t numbers[MOST_CLUSTERS] = {0};
    double nearest[MOST_CLUSTERS] = {0};
    for (size_t i = 0, centre = 0; i < intervals->list.count; i++) {
        const struct interval *interval = &intervals->list.items[i];
        /* The remainder at a thread's end is too short to tell a phase by. */
        if (interval->start == 0 || interval->length >= intervals->length / 2)
            centre = nearest_centre(&centres, interval->point, DIMENSIONS);
        double distance = typical[i] ? squared_distance(centres.centres + centre * DIMENSIONS,
                                                        interval->point, DIMENSIONS)
                                     : INFINITY;
        if (numbers[centre] == 0)
            numbers[centre] = clustering.clusters.count + 1;
        clustering.labels[i] = (uint32_t)numbers[centre] - 1;
        struct cluster *cluster =
            &array_extend(&clustering.clusters, numbers[centre])[clustering.labels[i]];
        if (cluster->intervals++ == 0 || distance < nearest[centre]) {
            nearest[centre] = distance;
            cluster->representative = i;
        }
        cluster->length += interval->length;
    }
    free(centres.centres);
    free(typical);
    return clustering;
}

void clustering_free(struct clustering *clustering)
{
    free(clustering->clusters.items);
    free(clustering->labels);
}
