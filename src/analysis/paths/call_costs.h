/* What each branch's straight code cost, and each call with all that it led to. */
#ifndef BOUGH_ANALYSIS_PATHS_CALL_COSTS_H
#define BOUGH_ANALYSIS_PATHS_CALL_COSTS_H

#include "analysis/paths/program.h"

enum cost_kind {
    COST_INSTRUCTIONS,
    COST_CONDITIONALS,
    COST_CONDITIONAL_MISSES,
    COST_INDIRECTS, /* Jumps and calls. */
    COST_INDIRECT_MISSES,
    COST_KINDS,
};

struct costs {
    uint64_t of[COST_KINDS];
};

/* Free both. */
struct call_costs {
    struct costs *by_site, *by_arc;
};

/* Makes a pass over the trace. Free the costs whether or not this succeeds. */
bool measure_call_costs(struct call_costs *costs, struct program *program, struct miss_model *model,
                        struct bough_error *error);
/* Tail calls included. */
bool arc_is_call(const struct program *program, uint32_t arc);

#endif
