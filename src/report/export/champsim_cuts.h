/* A ChampSim trace for each of a run's simulation points, with a warm-up before it. */
#ifndef BOUGH_REPORT_EXPORT_CHAMPSIM_CUTS_H
#define BOUGH_REPORT_EXPORT_CHAMPSIM_CUTS_H

#include "analysis/phases/program/clusters.h"
#include "base/table.h"
#include "formats/convert.h"

/* Places are counted in the thread's instructions. */
struct cut {
    char *path;
    uint32_t thread;
    uint64_t warm_from, start, end;
    double weight;
    struct sink *sink; /* Once it is begun. */
};

struct cuts {
    struct cluster_options options;
    uint64_t warmup;
    bool has_warmup; /* Otherwise it is chosen. */
    ARRAY(struct cut) list;
    char *index_path; /* Where the list belongs. */
};

/* For "run.champsim.xz", the files are "run-1.champsim.xz" and so on, and "run.csv". */
bool plan_cuts(struct cuts *cuts, struct subject *subject, const char *path,
               struct bough_error *error);
/* The files take their names only when all have been written. */
bool write_cuts(struct cuts *cuts, struct conversion *conversion, struct bough_error *error);
void tabulate_cuts(const struct cuts *cuts, struct table *table);
void cuts_free(struct cuts *cuts);

#endif
