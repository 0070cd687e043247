/* The graphs that a trace from the compiler carries. Other traces have none. */
#ifndef BOUGH_ANALYSIS_CORRELATION_TRACED_CODE_H
#define BOUGH_ANALYSIS_CORRELATION_TRACED_CODE_H

#include "analysis/correlation/profile.h"
#include "analysis/subject.h"
#include "graph/cfg.h"
#include "trace/code_graph.h"

struct traced_function {
    uint64_t entry; /* A pc. */
    uint32_t id;    /* In the profile. */
    struct code_graph graph;
    struct cfg cfg;
};

struct traced_code {
    ARRAY(struct traced_function) functions; /* By address. */
};

/* Names the files and functions in the profile. Free the code whether or not this succeeds. */
bool traced_code_read(struct traced_code *code, const struct subject *subject,
                      struct profile *profile, struct bough_error *error);
void traced_code_free(struct traced_code *code);

/* The function that holds a pc, and the slot in it; or NULL. */
const struct traced_function *traced_function_at(const struct traced_code *code, uint64_t pc,
                                                 uint32_t *slot);

/* A block's edges are its successors in order, or the one way out. */
void cfg_of_graph(struct cfg *cfg, const struct code_graph *graph);

#endif
