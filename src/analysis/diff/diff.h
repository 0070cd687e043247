/* Two runs compared, source branch by source branch. Both are simulated whole. */
#ifndef BOUGH_ANALYSIS_DIFF_DIFF_H
#define BOUGH_ANALYSIS_DIFF_DIFF_H

#include "analysis/causes/simulation.h"
#include "analysis/diff/matching.h"
#include "base/table.h"

struct diff_side {
    struct match_side match;
    struct simulation simulation;
    struct sampler sampler;
    uint64_t mispredicts; /* Of what the filters select, like the next two. */
    uint64_t eligible, phased;
};

/* Either may be NULL, for a branch that ran on one side only. */
struct diff_row {
    const struct compared_branch *before, *after;
    int64_t change; /* In mispredictions. */
};

struct diff {
    struct diff_side before, after;
    ARRAY(struct diff_row) rows; /* Largest change first. */
};

/* Free the diff whether or not this succeeds. */
bool compare_runs(struct diff *diff, struct subject *before, struct subject *after,
                  struct miss_model *model, uint32_t granularity, struct bough_error *error);
void diff_free(struct diff *diff);

void tabulate_diff(const struct diff *diff, struct table *table);

/* Whether mispredictions rose by more than this percentage of the old total. */
bool diff_exceeds(const struct diff *diff, double percent);
/* These say what else differs, which can change a program's branches. */
bool cpus_differ(const struct subject *before, const struct subject *after);
bool c_libraries_differ(const struct subject *before, const struct subject *after);

#endif
