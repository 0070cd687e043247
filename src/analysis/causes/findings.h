/* A run's source branches, costliest first, each with its cause. */
#ifndef BOUGH_ANALYSIS_CAUSES_FINDINGS_H
#define BOUGH_ANALYSIS_CAUSES_FINDINGS_H

#include "analysis/causes/causes.h"
#include "analysis/causes/evidence.h"

struct finding {
    uint32_t site; /* Its costliest copy. */
    uint32_t copies;
    uint64_t executed, taken, mispredicts; /* Of all its copies, like the next two. */
    double error;                          /* Of the last; see struct estimate. */
    double cycles;                         /* Those charged to its misses. */
    bool judged;
    bool is_needless_select;       /* Then `saving` is what a branch in its place would save. */
    const struct verdict *verdict; /* Blank unless it was judged. */
    /* The cycles that would go if it were never mispredicted, and if it were branchless. The second
     * is NAN where the model cannot try that. */
    double saving, branchless_saving;
};

struct findings_options {
    /* How many of the costliest to judge, besides those that are hot and learnt; 0 for all. */
    size_t wanted;
    struct profile_request profile; /* The evidence joins its pass too. */
};

struct findings {
    struct subject *subject;
    struct findings_options options;
    struct cost_profile profile;
    struct evidence evidence;
    struct judge judge;
    ARRAY(struct finding) list;         /* Those that the filters select. */
    uint64_t conditionals, mispredicts; /* Of the list. */
    ARRAY(struct verdict) verdicts;
};

/* The findings must stay in place. Free them whether or not this succeeds. */
bool gather_findings(struct findings *findings, struct subject *subject,
                     const struct findings_options *options, struct bough_error *error);
void findings_free(struct findings *findings);

/* Whether a branch is hot, goes both ways, and misses less than guessing its bias would. It may
 * have been memorised, which ranking by cost would never show. */
bool is_hot_and_learnt(const struct findings *findings, const struct finding *finding);

/* The estimated share of the run's time that so many cycles are; NaN if unknown. */
double time_share(const struct findings *findings, double cycles);

#endif
