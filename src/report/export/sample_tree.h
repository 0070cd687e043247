/* The contents of an LLVM sample profile: functions, with counts by line and inlined calls below.
 */
#ifndef BOUGH_REPORT_EXPORT_SAMPLE_TREE_H
#define BOUGH_REPORT_EXPORT_SAMPLE_TREE_H

#include "base/interner.h"
#include "symbols/symbolizer.h"

#include <stdio.h>

struct sample_node {
    uint64_t count; /* Of a line or a call target; for a function, its entries. */
    uint64_t total; /* Of a function: executions times bytes, inlined calls included. */
};

/* A zeroed tree is empty. */
struct sample_tree {
    struct interner keys, names;
    ARRAY(struct sample_node) nodes;
};

/* Whether the text format can spell every name among the origins, and there are any. */
bool origins_are_usable(struct code_origins origins);

/* These take usable origins. Code that never ran is added too, since a 0 tells more than no line.
 */
void sample_tree_add_code(struct sample_tree *tree, struct code_origins origins, uint64_t bytes,
                          uint64_t count);
void sample_tree_add_entries(struct sample_tree *tree, const char *function, uint64_t count);
void sample_tree_add_call(struct sample_tree *tree, struct code_origins from, const char *function,
                          uint64_t count);

/* Writes the functions that ran, in LLVM's text format. */
void sample_tree_write(const struct sample_tree *tree, FILE *out);
void sample_tree_free(struct sample_tree *tree);

#endif
