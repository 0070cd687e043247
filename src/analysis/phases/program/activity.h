/* What happened in each interval of a run: its busiest functions, its mispredictions, and the
 * branches that changed phase. */
#ifndef BOUGH_ANALYSIS_PHASES_PROGRAM_ACTIVITY_H
#define BOUGH_ANALYSIS_PHASES_PROGRAM_ACTIVITY_H

#include "analysis/miss_model.h"
#include "analysis/phases/program/vectors.h"
#include "base/interner.h"

enum { KEPT_FUNCTIONS = 6 };

struct function_weight {
    uint32_t name; /* In `names`. */
    uint64_t weight;
};

struct interval_activity {
    uint64_t mispredicts;
    struct function_weight functions[KEPT_FUNCTIONS]; /* Heaviest first. */
};

/* Placed where the two samples of different bias meet. */
struct flip {
    uint32_t site, interval;
};

struct activity {
    struct intervals intervals;
    ARRAY(struct interval_activity) by_interval;
    ARRAY(struct flip) flips; /* Of the selected branches. */
    struct interner names;    /* Of functions; code without symbols goes by its module. */
};

/* `length` is as in cut_intervals. Free the activity whether or not this succeeds. */
bool watch_activity(struct activity *activity, struct subject *subject, struct miss_model *model,
                    uint64_t length, uint32_t granularity, struct bough_error *error);
void activity_free(struct activity *activity);

/* Keeps the heaviest in order. */
void rank_function(struct function_weight kept[static KEPT_FUNCTIONS],
                   struct function_weight candidate);

#endif
