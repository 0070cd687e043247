/* Every design on every trace, spread over threads. A pair's result does not depend on which others
 * share its pass, so neither threads nor shards change it. */
#ifndef BOUGH_ANALYSIS_SIMULATE_SWEEP_H
#define BOUGH_ANALYSIS_SIMULATE_SWEEP_H

#include "analysis/simulate/scoring.h"
#include "base/table.h"

enum breakdown { BY_TRACE, BY_PREDICTOR, BY_BRANCH, BY_LINE, BY_FUNCTION };

/* One pass: a trace and some consecutive designs. */
struct job {
    const char *path;
    size_t first_design;
    struct subject subject; /* Left open only for a breakdown by site. */
    struct scoring scoring;
    bool cut_short, is_growing;
    char *complaint; /* About the filters, or NULL. */
};

struct sweep {
    char *const *paths;
    size_t path_count;
    const char *format; /* NULL to recognise it. */
    unsigned open_flags;
    struct filter filter;
    design_list designs;
    struct window window;
    enum breakdown breakdown;
    bool by_representatives;
    size_t shard, shard_count;                       /* The shard counts from 0. */
    unsigned threads;                                /* 0 for one on each core. */
    void (*progress)(uint64_t done, uint64_t total); /* May be NULL. Never called twice at once. */

    ARRAY(struct job) jobs; /* In the order of the result's rows. */
};

/* Fails with the error of the first job that does. */
bool sweep_run(struct sweep *sweep, struct bough_error *error);
void sweep_tabulate(struct sweep *sweep, struct table *table);
/* Frees the jobs and the designs. */
void sweep_free(struct sweep *sweep);

#endif
