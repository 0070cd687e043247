/* The call stack of a stream, rebuilt from its branches alone. docs/internals.md gives the rules
 * for all that is not a plain call or return. */
#ifndef BOUGH_ANALYSIS_STACK_CALL_STACK_H
#define BOUGH_ANALYSIS_STACK_CALL_STACK_H

#include "analysis/stack/contexts.h"

enum { STACK_FACTS = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_MARKS };

/* Where an event, and the straight code before it, ran. */
struct whereabouts {
    uint32_t context;
    /* A small number for the open call, which no other has while this one lasts. A tail call stays
     * in its caller's. */
    uint32_t frame : 29;
    uint32_t opens_frame : 1; /* The first event of that frame. */
    uint32_t enters : 1;      /* The first event of a call or a tail call to the function. */
    uint32_t is_within : 1;   /* Under a function that `starts_region`. */
};

struct call_stack;

/* `starts_region` may be NULL. The table must outlive the stack. */
struct call_stack *call_stack_create(struct function_table *functions,
                                     bool (*starts_region)(void *context, uint32_t function),
                                     void *context);
void call_stack_free(struct call_stack *stack);

/* Starts afresh from these open calls, outermost first: at a stream's start, or after events that
 * it was not shown. */
void call_stack_restart(struct call_stack *stack, const struct bough_batch *batch);
/* Fills an item for each event. */
void call_stack_follow(struct call_stack *stack, const struct bough_batch *batch,
                       struct whereabouts *places);

struct context_tree *call_stack_tree(struct call_stack *stack);
/* Replaces the tree by one of about `wanted` contexts, which keeps those of all open calls. `old`
 * becomes the tree as it was; free it. */
struct pruning call_stack_prune(struct call_stack *stack, size_t wanted, struct context_tree *old);

#endif
