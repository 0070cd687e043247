/* The contents of a sample profile: functions, with counts by line and inlined calls below. */
#ifndef BOUGH_REPORT_EXPORT_SAMPLE_TREE_H
#define BOUGH_REPORT_EXPORT_SAMPLE_TREE_H

#include "report/export/counted_keys.h"
#include "symbols/symbolizer.h"

#define NO_NODE UINT32_MAX
#define NO_PARENT NO_NODE

enum sample_kind { NODE_LINE, NODE_TARGET, NODE_FUNCTION };

/* A line's parent is a function, a target's a line, and an inlined function's its caller. */
struct sample_key {
    uint32_t parent, kind, offset, discriminator, name;
};

struct sample_node {
    uint64_t count; /* Of a line or a call target; for a function, its entries. */
    uint64_t total; /* Of a function: executions times bytes, inlined calls included. */
    uint32_t first_child, next_sibling; /* Once linked: lines first, and each kind by place. */
};

/* A zeroed tree is empty. */
struct sample_tree {
    bool is_for_gcc;      /* Then names lose suffixes such as ".part.0". */
    unsigned gcc_version; /* The latest that made any of the code. */
    struct interner keys, names;
    ARRAY(struct sample_node) nodes;
    struct counted_keys forms; /* In the run at hand: the greatest count of each form of a line. */
};

static inline const struct sample_key *sample_key(const struct sample_tree *tree, uint32_t id)
{
    return interner_key(&tree->keys, id);
}

/* Whether LLVM's text formats can spell every name among the origins, and there are any. */
bool origins_are_usable(struct code_origins origins);
/* The two numbers by which LLVM knows a place in a function. */
uint32_t origin_offset(const struct code_origin *origin);
uint32_t origin_discriminator(const struct code_origin *origin);

/* These take usable origins. Code that never ran is added too, since a 0 tells more than no line.
 */
void sample_tree_add_code(struct sample_tree *tree, struct code_origins origins, uint64_t bytes,
                          uint64_t count);
void sample_tree_add_entries(struct sample_tree *tree, const char *function, uint64_t count);
void sample_tree_add_call(struct sample_tree *tree, struct code_origins from, const char *function,
                          uint64_t count);
/* A line gets the sum, over the runs and over its forms, of the greatest count of their code. */
void sample_tree_end_run(struct sample_tree *tree);

void sample_tree_link(struct sample_tree *tree);
/* Adds each inlined call's counts to those of its function on its own, and links the tree. */
void sample_tree_copy_inlined_out(struct sample_tree *tree);
void sample_tree_free(struct sample_tree *tree);

#endif
