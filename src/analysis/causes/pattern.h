/* What a branch's own outcomes show: phases, repetition, and how well its history predicts it. */
#ifndef BOUGH_ANALYSIS_CAUSES_PATTERN_H
#define BOUGH_ANALYSIS_CAUSES_PATTERN_H

#include "analysis/causes/excerpt.h"
#include "analysis/phases/timeline.h"

enum { PATTERN_GRANULARITY = 100 };

/* Rates and shares are of the history's executions, unless they say otherwise. */
struct pattern {
    double minority;       /* The share that go the rarer way. */
    double local_minority; /* The same, if the rarer way is judged sample by sample. */
    double lone_minority;  /* Of the rarer outcomes, those that follow a usual one. */

    uint64_t changes;      /* Of label, between samples. */
    double phase_strength; /* The variance that samples explain, from 0 to 1; 0 if chance could. */
    double first_change;   /* How far through the history. */
    double misses_at_changes; /* Of its misses, those in the samples on either side of one. */
    double time_at_changes;

    double short_history_misses, own_history_misses; /* By the last few outcomes, and at best. */
    uint32_t period;                                 /* 0 if the outcomes do not repeat. */
};

/* The history must hold at least one sample. Its samples are added to the timeline. */
struct pattern find_pattern(const struct history *history, struct timeline *timeline);

#endif
