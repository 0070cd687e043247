#include "analysis/simulate/typical_points.h"

#include <math.h>

static const char *const gauge_specs[] = {"bimodal", "gshare", "tage"};
enum { GAUGES = COUNT_OF(gauge_specs) };

struct misses {
    double of[GAUGES];
};

struct gauges {
    struct design *designs[GAUGES];
    struct predictor *predictors[GAUGES];
    ARRAY(uint32_t) positions;
    ARRAY(struct misses) by_interval;
    struct misses total;
};

static void take_slice(void *context, size_t interval, const struct slice *slice)
{
    struct gauges *gauges = context;
    struct misses *misses = &array_extend(&gauges->by_interval, interval + 1)[interval];
    uint32_t *positions = array_extend(&gauges->positions, slice->batch.count);
    for (size_t i = 0; i < GAUGES; i++) {
        double count = (double)predictor_run(gauges->predictors[i], &slice->batch, positions);
        misses->of[i] += count;
        gauges->total.of[i] += count;
    }
}

/* `carried` is the error of the points chosen so far, as shares of the run's misses. A phase with
 * no typical interval leaves one, which later choices make up for. */
static void choose_for_cluster(const struct gauges *gauges, const struct intervals *intervals,
                               struct clustering *clustering, uint32_t label,
                               struct misses *carried)
{
    struct cluster *cluster = &clustering->clusters.items[label];
    struct misses sum = {0}, before = *carried;
    for (size_t i = 0; i < intervals->list.count; i++)
        for (size_t k = 0; k < GAUGES && clustering->labels[i] == label; k++)
            sum.of[k] += gauges->by_interval.items[i].of[k];
    double least = INFINITY;
    for (size_t i = 0; i < intervals->list.count; i++) {
        if (clustering->labels[i] != label || intervals->list.items[i].length == 0)
            continue;
        double scale = (double)cluster->length / (double)intervals->list.items[i].length, cost = 0;
        struct misses after;
        for (size_t k = 0; k < GAUGES; k++) {
            double own = (gauges->by_interval.items[i].of[k] * scale - sum.of[k]) /
                         fmax(gauges->total.of[k], 1);
            after.of[k] = before.of[k] + own;
            cost += own * own + after.of[k] * after.of[k];
        }
        if (cost < least) {
            least = cost;
            cluster->representative = i;
            *carried = after;
        }
    }
}

bool choose_typical_points(struct intervals *intervals, struct clustering *clustering,
                           struct subject *subject, const struct cluster_options *options,
                           struct bough_error *error)
{
    *intervals = (struct intervals){0};
    *clustering = (struct clustering){0};
    struct gauges gauges = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < GAUGES; i++)
        ok = (gauges.designs[i] = design_parse(gauge_specs[i], error)) &&
             (gauges.predictors[i] = predictor_create(gauges.designs[i], error));
    struct interval_listener listener = {.take_slice = take_slice, .context = &gauges};
    ok = ok && cut_intervals(intervals, subject, options->interval, &listener, error);
    if (ok) {
        *clustering = cluster_intervals(intervals, options->most_clusters, ALL_CLUSTERS_ALLOWED);
        array_extend(&gauges.by_interval, intervals->list.count);
        struct misses carried = {0};
        for (uint32_t label = 0; label < clustering->clusters.count; label++)
            choose_for_cluster(&gauges, intervals, clustering, label, &carried);
    }
    for (size_t i = 0; i < GAUGES; i++) {
        predictor_free(gauges.predictors[i]);
        design_free(gauges.designs[i]);
    }
    free(gauges.positions.items);
    free(gauges.by_interval.items);
    return ok;
}
