/* The three text files of SimPoint. */
#ifndef BOUGH_REPORT_EXPORT_SIMPOINT_H
#define BOUGH_REPORT_EXPORT_SIMPOINT_H

#include "analysis/phases/program/clusters.h"

#include <stdio.h>

struct simpoint_files {
    FILE *vectors, *points, *weights;
};

/* Free the intervals and the clustering whether or not this succeeds. */
bool write_simpoints(const struct simpoint_files *files, struct subject *subject,
                     const struct cluster_options *options, struct intervals *intervals,
                     struct clustering *clustering, struct bough_error *error);

#endif
