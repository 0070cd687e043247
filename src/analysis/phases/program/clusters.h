/* Program phases: intervals that ran the same code in the same proportions. */
#ifndef BOUGH_ANALYSIS_PHASES_PROGRAM_CLUSTERS_H
#define BOUGH_ANALYSIS_PHASES_PROGRAM_CLUSTERS_H

#include "analysis/phases/program/vectors.h"

enum { DEFAULT_MOST_CLUSTERS = 30, MOST_CLUSTERS = 200 };

struct cluster_options {
    uint64_t interval;    /* As in cut_intervals. */
    size_t most_clusters; /* 0 for the default. */
};

struct cluster {
    size_t representative, intervals;
    uint64_t length;
};

/* Clusters count from 0, in the order in which they first appear. */
struct clustering {
    ARRAY(struct cluster) clusters;
    uint32_t *labels; /* By interval. */
};

/* The fewest that fit well are the phases that people see. More make a closer estimate. */
enum cluster_count { FEWEST_CLUSTERS, ALL_CLUSTERS_ALLOWED };

struct clustering cluster_intervals(const struct intervals *intervals, size_t most_clusters,
                                    enum cluster_count wanted);
void clustering_free(struct clustering *clustering);

static inline char phase_letter(uint32_t cluster)
{
    return (char)(cluster < 26 ? 'A' + cluster : cluster < 52 ? 'a' + cluster - 26 : '?');
}

static inline double cluster_weight(const struct cluster *cluster,
                                    const struct intervals *intervals)
{
    return (double)cluster->length / (double)intervals->total_length;
}

#endif
