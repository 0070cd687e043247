/* An out-of-order core, as one loop over operations in program order. docs/timing.md describes it.
 * It remembers only a few hundred instructions, so stretches of a run can be timed apart. */
#ifndef BOUGH_TIMING_BACK_END_H
#define BOUGH_TIMING_BACK_END_H

#include "timing/front_end.h"
#include "trace/cache_outcomes.h"

enum cycle_cause {
    CYCLES_WORK, /* Renaming the operations, at the core's full width. */
    CYCLES_DEPENDENCES,
    CYCLES_MISPREDICTION,
    CYCLES_FRONT_END,
    CYCLES_MEMORY,
    CYCLE_CAUSES,
};

/* The ticks by which an event, with the code before it, put off the end of the run. */
struct event_time {
    uint32_t ticks[CYCLE_CAUSES];
};

static inline uint64_t total_ticks(const struct event_time *times, size_t count)
{
    uint64_t ticks = 0;
    for (size_t i = 0; i < count; i++)
        ticks += times[i].ticks[CYCLES_WORK] + times[i].ticks[CYCLES_DEPENDENCES] +
                 times[i].ticks[CYCLES_MISPREDICTION] + times[i].ticks[CYCLES_FRONT_END] +
                 times[i].ticks[CYCLES_MEMORY];
    return ticks;
}

struct timing_job {
    const struct cpu *cpu;
    uint32_t penalty; /* In ticks; 0 for the core's own. */
    const struct timed_event *events;
    size_t count;
    const struct cache_outcome *outcomes; /* By instruction; NULL if every load hits. */
    struct event_time *times;             /* By event, to fill. */
    uint16_t *stalls; /* NULL, or by instruction and zeroed: the ticks that each held things up. */
};

/* Returns the ticks that they all take. */
uint64_t back_end_run(const struct timing_job *job);

#endif
