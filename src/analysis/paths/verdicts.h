/* For each function, the paper's question: would an edge profile have found the hot path? */
#ifndef BOUGH_ANALYSIS_PATHS_VERDICTS_H
#define BOUGH_ANALYSIS_PATHS_VERDICTS_H

#include "analysis/paths/program.h"
#include "graph/flow.h"

enum edge_verdict {
    EDGES_PROVE, /* The greedy path's definite flow is no less than any other's potential. */
    EDGES_GUESS_RIGHT,
    EDGES_MISLEAD,
};

const char *edge_verdict_name(enum edge_verdict verdict);

struct function_flow {
    const struct function *function;
    struct flow flow;
    uint32_t greedy, hottest; /* Paths. */
    uint64_t definite;
    uint64_t crossing; /* The most flow in doubt at one place where paths join and then part. */
    enum edge_verdict verdict;
};

/* The selected functions that ran a whole path, busiest first. */
struct flows {
    const struct program *program;
    ARRAY(struct function_flow) list;
    uint64_t paths, definite, cut, unlisted;
    uint64_t paths_by_verdict[EDGES_MISLEAD + 1];
};

/* A greedy path that never ran is added to its function's profile, with a count of 0. */
struct flows judge_flows(struct program *program);
void flows_free(struct flows *flows);

/* The function's paths, hottest first. Free it. */
uint32_t *rank_paths(const struct function *function);

static inline uint64_t path_count(const struct function_flow *entry, uint32_t path)
{
    return entry->function->profile.paths.items[path].count;
}

#endif
