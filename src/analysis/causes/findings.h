/* A run's source branches, costliest first, each with its cause. */
#ifndef BOUGH_ANALYSIS_CAUSES_FINDINGS_H
#define BOUGH_ANALYSIS_CAUSES_FINDINGS_H

#include "analysis/causes/causes.h"

struct finding {
    uint32_t site; /* Its costliest copy. */
    uint32_t copies;
    uint64_t executed, taken, mispredicts; /* Of all its copies. */
    bool judged;
    struct verdict verdict;
};

struct findings_options {
    bool exact;
    double miss_nanoseconds; /* 0 for the cost that the recorder measured. */
    /* How many of the costliest to judge, besides those that are hot and learnt; 0 for all. */
    size_t wanted;
    struct sampler *sampler; /* As in struct simulation_options. */
};

struct findings {
    struct subject *subject;
    struct miss_model *model;
    struct simulation simulation;
    struct judge judge;
    ARRAY(struct finding) list;         /* Those that the filters select. */
    uint64_t conditionals, mispredicts; /* Of the list. */
    uint64_t instructions;              /* Of the selected streams; 0 if unknown. */
    double miss_nanoseconds;
    double run_nanoseconds; /* An estimate for the selected streams; 0 if unknown. */
};

/* Free the findings whether or not this succeeds. */
bool gather_findings(struct findings *findings, struct subject *subject, struct miss_model *model,
                     const struct findings_options *options, struct bough_error *error);
void findings_free(struct findings *findings);

/* Whether a branch is hot, goes both ways, and misses less than guessing its bias would. It may
 * have been memorised, which ranking by cost would never show. */
bool is_hot_and_learnt(const struct findings *findings, const struct finding *finding);

/* The estimated share of the run's time that so many mispredictions take; NaN if unknown. */
double time_share(const struct findings *findings, uint64_t mispredicts);

#endif
