/* Superblocks chosen as the program runs, by Dynamo's MRET and by Deco. Each has one cache for all
 * functions. The paths of a run go in, in order. */
#ifndef BOUGH_ANALYSIS_PATHS_POLICIES_H
#define BOUGH_ANALYSIS_PATHS_POLICIES_H

#include "graph/superblocks/replay.h"

struct policy_options {
    uint32_t threshold; /* Arrivals at a head, or runs of a path in a period, that make it hot. */
    uint32_t period;    /* Paths between Deco's interrupts, and in MRET's measure of its rate. */
    uint32_t cache;     /* Paths that Deco keeps. */
    uint32_t unroll;
    uint64_t seed;
};

/* clang-format off */
#define DEFAULT_POLICY_OPTIONS {.threshold = 50, .period = 10000, .cache = 1024, .unroll = 1, .seed = 1}
/* clang-format on */

/* What starts at one block. */
struct cache_entry {
    uint32_t path, first, length; /* The cached edges, as a part of a path; none if length is 0. */
    uint32_t arrivals;
    uint64_t flushes; /* The entry is stale if the cache has been flushed more often. */
};

struct policy_function {
    const struct path_profile *profile;
    struct loop_bodies bodies;
    struct cache_entry *mret_entries, *deco_entries; /* By block. */
    ARRAY(uint32_t) runs;                            /* By path, in this period. */
    struct outcome mret, deco;
};

struct function_item {
    uint32_t function, item;
};

/* Set `options`, and zero the rest. */
struct policies {
    struct policy_options options;
    ARRAY(struct policy_function) functions;
    uint32_t period_paths;

    uint64_t periods, flushes;
    uint32_t created; /* By MRET, in this period. */
    double usual_created;

    ARRAY(struct function_item) counted; /* Paths that ran in this period. */
    ARRAY(struct function_item) cached;  /* Blocks. */
    uint64_t evictions;
};

/* Functions are small numbers of the caller's choice. A function's graph and profile stay in place,
 * though the profile may grow. */
void policies_take(struct policies *policies, uint32_t function, const struct cfg *cfg,
                   const struct path_profile *profile, uint32_t path);
struct outcome policies_outcome(const struct policies *policies, uint32_t function,
                                enum strategy strategy);
void policies_free(struct policies *policies);

#endif
