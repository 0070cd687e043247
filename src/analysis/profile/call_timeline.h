/* The longest calls of a run, each with when it began and ended in its thread. */
#ifndef BOUGH_ANALYSIS_PROFILE_CALL_TIMELINE_H
#define BOUGH_ANALYSIS_PROFILE_CALL_TIMELINE_H

#include "analysis/pass.h"

/* In a thread's selected instructions, or without those in its events. */
struct timed_call {
    uint32_t thread, function;
    uint64_t start, end;
};

struct open_call {
    uint32_t frame, function;
    uint64_t start;
};

/* Set the first, and zero the rest. */
struct call_timeline {
    size_t most_calls;
    ARRAY(struct timed_call) calls; /* Callees come before their callers. */
    uint64_t shortest;              /* It rises as the calls outgrow their room. */

    ARRAY(struct open_call) open;
    ARRAY(uint32_t) depths; /* By frame: 1 + its place among the open calls, perhaps stale. */
    uint32_t thread;
    uint64_t clock;
    const struct pass *pass;
};

void call_timeline_join(struct call_timeline *timeline, struct pass *pass);
void call_timeline_free(struct call_timeline *timeline);

#endif
