/* What all views of a profile share. */
#ifndef BOUGH_ANALYSIS_PROFILE_VIEWS_H
#define BOUGH_ANALYSIS_PROFILE_VIEWS_H

#include "analysis/profile/profile.h"

/* For programs: the cycles by cause, and the cache misses. Columns that a trace cannot fill are
 * left out by `use_cost_columns`. */
// clang-format off
#define DETAIL_COLUMNS                                                                             \
    {"work_cycles", COLUMN_FOR_PROGRAMS, NULL}, {"dependence_cycles", COLUMN_FOR_PROGRAMS, NULL},  \
    {"misprediction_cycles", COLUMN_FOR_PROGRAMS, NULL},                                           \
    {"front_end_cycles", COLUMN_FOR_PROGRAMS, NULL}, {"memory_cycles", COLUMN_FOR_PROGRAMS, NULL}, \
    {"l1d_misses", 0, "L1 misses"}, {"ll_misses", 0, "LL misses"}
#define DETAIL_CELLS(costs)                                                                        \
    cell_cost(costs, METRIC_WORK), cell_cost(costs, METRIC_DEPENDENCES),                           \
    cell_cost(costs, METRIC_MISPREDICTION), cell_cost(costs, METRIC_FRONT_END),                    \
    cell_cost(costs, METRIC_MEMORY), cell_cost(costs, METRIC_L1D_MISSES),                          \
    cell_cost(costs, METRIC_LL_MISSES)
// clang-format on

/* As table_columns. */
void use_cost_columns(const struct cost_profile *profile, struct column *columns, size_t count,
                      struct table *table);

/* "dependences", "front end" and so on. */
const char *cycle_part_name(enum metric part);
/* Such as "work 61%, dependences 20%", largest first, without the metric `left_out`. Free it. */
char *describe_cycle_parts(const struct costs *costs, enum metric left_out);

/* The summary's keys on cycles, sampling and what the model leaves out. */
void summarise_model(const struct cost_profile *profile, struct table *table);
/* For people: that figures are estimates, and what they leave out. */
void remark_on_model(const struct cost_profile *profile, struct table *table);
/* The whole summary of a view of the profile. */
void summarise_profile(const struct cost_profile *profile, struct table *table);

#endif
