#include "analysis/profile/costs.h"

#include <strings.h>

static const char *const names[] = {
    [METRIC_INSTRUCTIONS] = "instructions",
    [METRIC_MISPREDICTS] = "mispredicts",
    [METRIC_CYCLES] = "cycles",
    [METRIC_WORK] = "work_cycles",
    [METRIC_DEPENDENCES] = "dependence_cycles",
    [METRIC_MISPREDICTION] = "misprediction_cycles",
    [METRIC_FRONT_END] = "front_end_cycles",
    [METRIC_MEMORY] = "memory_cycles",
    [METRIC_L1D_MISSES] = "l1d_misses",
    [METRIC_LL_MISSES] = "ll_misses",
};

const char *metric_name(enum metric metric)
{
    return names[metric];
}

bool metric_named(const char *name, enum metric *metric)
{
    for (*metric = 0; *metric <= METRIC_LL_MISSES; ++*metric)
        if (names[*metric] && strcasecmp(name, names[*metric]) == 0)
            return true;
    return false;
}

enum metric chief_cycle_part(const struct costs *costs)
{
    int chief = FIRST_CYCLE_PART;
    for (int part = chief + 1; part < FIRST_CYCLE_PART + CYCLE_PARTS; part++)
        chief = costs->of[part] > costs->of[chief] ? part : chief;
    return (enum metric)chief;
}
