/* A run cut into intervals, each with the code that it ran, after Sherwood et al. (SimPoint). A
 * block is the code up to a branch, and is known by that branch. An interval ends with the first
 * branch at or past a multiple of the length. Each thread is cut apart. */
#ifndef BOUGH_ANALYSIS_PHASES_PROGRAM_VECTORS_H
#define BOUGH_ANALYSIS_PHASES_PROGRAM_VECTORS_H

#include "analysis/pass.h"

enum { DIMENSIONS = 15, MOST_INTERVALS = 100000 };

struct interval {
    uint32_t thread;
    uint64_t start, length;                     /* On the clock of its thread. */
    uint64_t conditionals_before, conditionals; /* In its thread. */
    double point[DIMENSIONS]; /* Its block vector, scaled to sum to 1 and projected. */
};

struct intervals {
    uint64_t length;
    bool in_instructions; /* Otherwise the trace has none, and the clock counts branches. */
    ARRAY(struct interval) list;
    uint64_t total_length;
};

struct block_vector {
    const uint32_t *sites;
    size_t count;
    const uint64_t *weights; /* By site. */
};

/* Each may be NULL. */
struct interval_listener {
    unsigned needs; /* As a consumer's. */
    /* Given the events, in slices that lie within one interval. */
    void (*take_slice)(void *context, size_t interval, const struct slice *slice);
    void (*take_vector)(void *context, size_t interval, const struct block_vector *vector);
    void *context;
};

/* One, two or five times a power of ten, such that a run of `total` has some hundreds. */
uint64_t usual_interval(uint64_t total);

/* Makes a pass of its own. A `length` of 0 stands for the usual one.
 * Free `list.items` whether or not this succeeds. */
bool cut_intervals(struct intervals *intervals, struct subject *subject, uint64_t length,
                   const struct interval_listener *listener, struct bough_error *error);

/* The same as a part of another pass: join it, run it, and then leave it whether or not it ran. */
struct cutter *intervals_join(struct intervals *intervals, struct pass *pass, uint64_t length,
                              const struct interval_listener *listener, struct bough_error *error);
bool intervals_leave(struct cutter *cutter, struct bough_error *error);

#endif
