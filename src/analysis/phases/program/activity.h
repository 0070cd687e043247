/* What happened in each interval of a run: its busiest functions, its mispredictions, and the
 * branches that changed phase. */
#ifndef BOUGH_ANALYSIS_PHASES_PROGRAM_ACTIVITY_H
#define BOUGH_ANALYSIS_PHASES_PROGRAM_ACTIVITY_H

#include "analysis/phases/program/vectors.h"
#include "base/interner.h"

enum { KEPT_FUNCTIONS = 6 };

struct function_weight {
    uint32_t name; /* In `names`. */
    uint64_t weight;
};

struct interval_activity {
    uint64_t mispredicts;
    double cycles; /* 0 unless the pass has them for another. */
    /* Until the intervals are clustered, those two are only of the events that the pass modelled.
     */
    uint64_t events, measured_events, timed_events;
    struct function_weight functions[KEPT_FUNCTIONS]; /* Heaviest first, like the next two. */
    /* Named by their ids in the subject: functions, and the sites that were seen to miss. */
    struct function_weight known_functions[KEPT_FUNCTIONS], missed_sites[KEPT_FUNCTIONS];
};

/* Placed where the two samples of different bias meet. */
struct flip {
    uint32_t site, interval;
};

struct activity {
    struct intervals intervals;
    ARRAY(struct interval_activity) by_interval;
    ARRAY(struct flip) flips; /* Of the selected branches. */
    bool ranks_by_id;         /* May be set once it has joined a pass. */
    struct watcher *watcher;
    struct interner names; /* Of functions; code without symbols goes by its module. */
};

/* As intervals_join and intervals_leave. Free the activity whether or not they succeed. */
bool activity_join(struct activity *activity, struct pass *pass, uint64_t length,
                   uint32_t granularity, struct bough_error *error);
bool activity_leave(struct activity *activity, struct bough_error *error);
void activity_free(struct activity *activity);

/* Keeps the heaviest in order. */
void rank_function(struct function_weight kept[static KEPT_FUNCTIONS],
                   struct function_weight candidate);

#endif
