/* What a piece of a run cost. A new metric is one more item here, and a line in costs.c. */
#ifndef BOUGH_ANALYSIS_PROFILE_COSTS_H
#define BOUGH_ANALYSIS_PROFILE_COSTS_H

#include "base/table.h"

#include <math.h>

enum metric {
    METRIC_INSTRUCTIONS,
    METRIC_MISPREDICTS,
    METRIC_CYCLES,
    /* The cycles, by why they passed: in the order of enum cycle_cause. */
    METRIC_WORK,
    METRIC_DEPENDENCES,
    METRIC_MISPREDICTION,
    METRIC_FRONT_END,
    METRIC_MEMORY,
    /* Only the callgrind export shows the next four, and the last four. */
    METRIC_CONDITIONALS,
    METRIC_CONDITIONAL_MISSES,
    METRIC_INDIRECTS, /* Jumps and calls. */
    METRIC_INDIRECT_MISSES,
    METRIC_L1D_MISSES,
    METRIC_LL_MISSES,
    METRIC_L1D_WRITE_MISSES,
    METRIC_LL_WRITE_MISSES,
    METRIC_READS,
    METRIC_WRITES,
    METRIC_COUNT,
};

enum { FIRST_CYCLE_PART = METRIC_WORK, CYCLE_PARTS = METRIC_MEMORY + 1 - METRIC_WORK };
enum { FIRST_KIND = METRIC_CONDITIONALS, KINDS = METRIC_INDIRECT_MISSES + 1 - METRIC_CONDITIONALS };

/* Counts are whole numbers unless they are estimates. */
struct costs {
    double of[METRIC_COUNT];
};

static inline void costs_add(struct costs *sum, const struct costs *more)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        sum->of[metric] += more->of[metric];
}

static inline uint64_t cost_of(const struct costs *costs, enum metric metric)
{
    return (uint64_t)llround(costs->of[metric]);
}

static inline struct cell cell_cost(const struct costs *costs, enum metric metric)
{
    return cell_count(cost_of(costs, metric));
}

/* The name of its column. */
const char *metric_name(enum metric metric);
/* Finds one that a user may choose. Returns false if there is none of that name. */
bool metric_named(const char *name, enum metric *metric);
/* The part that holds most of the cycles. */
enum metric chief_cycle_part(const struct costs *costs);

#endif
