#include "report/export/simpoint.h"

#include <inttypes.h>

static void write_vector(void *out, size_t interval, const struct block_vector *vector)
{
    (void)interval;
    fputc('T', out);
    for (size_t i = 0; i < vector->count; i++)
        fprintf(out, ":%u:%" PRIu64 " ", vector->sites[i] + 1, vector->weights[vector->sites[i]]);
    fputc('\n', out);
}

bool write_simpoints(const struct simpoint_files *files, struct subject *subject,
                     const struct cluster_options *options, struct intervals *intervals,
                     struct clustering *clustering, struct bough_error *error)
{
    *clustering = (struct clustering){0};
    struct interval_listener listener = {.take_vector = write_vector, .context = files->vectors};
    if (!cut_intervals(intervals, subject, options->interval, &listener, error))
        return false;
    *clustering = cluster_intervals(intervals, options->most_clusters, FEWEST_CLUSTERS);
    for (size_t i = 0; i < clustering->clusters.count; i++) {
        const struct cluster *cluster = &clustering->clusters.items[i];
        fprintf(files->points, "%zu %zu\n", cluster->representative, i);
        fprintf(files->weights, "%.9f %zu\n", cluster_weight(cluster, intervals), i);
    }
    return true;
}
