/* Two runs compared, source branch by source branch. Both are simulated whole. */
#ifndef BOUGH_ANALYSIS_DIFF_DIFF_H
#define BOUGH_ANALYSIS_DIFF_DIFF_H

#include "analysis/diff/cost_diff.h"
#include "analysis/diff/matching.h"
#include "analysis/phases/sampler.h"
#include "base/table.h"

struct diff_side {
    struct match_side match;
    struct cost_profile profile;
    uint32_t *targets; /* By site: the distinct ones of an indirect branch, if the trace tells. */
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

/* `parts` are the profiles'. The diff must stay in place. Free it whether or not this succeeds. */
bool compare_runs(struct diff *diff, struct subject *before, struct subject *after,
                  uint32_t granularity, unsigned parts, struct bough_error *error);
void diff_free(struct diff *diff);

/* Of what the filters select. */
uint64_t side_total(const struct diff_side *side, enum metric metric);
/* Whether a metric rose by more than this percentage of the old total. */
bool diff_exceeds(const struct diff *diff, enum metric metric, double percent);
/* As compare_functions and compare_lines. */
place_list diff_places(const struct diff *diff, bool by_line, enum metric metric);

/* These say what else differs, which can change a program's branches. */
bool cpus_differ(const struct subject *before, const struct subject *after);
/* The features that only one run saw, as "+avx2 -erms", to free; or NULL. */
char *features_that_differ(const struct subject *before, const struct subject *after);
bool c_libraries_differ(const struct subject *before, const struct subject *after);

#endif
