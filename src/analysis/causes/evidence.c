#include "analysis/causes/evidence.h"

static bool take_slice(void *context, const struct slice *slice)
{
    struct evidence *evidence = context;
    const struct bough_batch *batch = &slice->batch;
    if (!slice->missed)
        return true;
    uint32_t *entries = array_extend(&evidence->entries, batch->count);
    uint32_t *contexts = array_extend(&evidence->contexts, batch->count);
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        entries[kept] = batch->events[i] | slice->missed[i] * EXCERPT_MISSED;
        contexts[kept] = slice->places[i].context;
        kept += site_is_conditional(&batch->sites[bough_event_site(batch->events[i])]);
    }
    excerpt_append(&evidence->excerpt, entries, contexts, kept);
    callers_take(&evidence->callers, slice, call_stack_tree(evidence->pass->stack)->nodes.count);
    if (slice->timed)
        timed_excerpt_append(&evidence->timed, slice->timed, batch->count, slice->outcomes);
    return true;
}

static void renumber(void *context, const struct context_tree *old, const struct pruning *pruning)
{
    struct evidence *evidence = context;
    callers_read_tree(&evidence->callers, old);
    for (size_t i = 0; i < evidence->excerpt.count; i++)
        evidence->excerpt.contexts[i] = pruning->ids[evidence->excerpt.contexts[i]];
}

static void finish(void *context)
{
    struct evidence *evidence = context;
    callers_read_tree(&evidence->callers, call_stack_tree(evidence->pass->stack));
}

void evidence_join(struct evidence *evidence, struct pass *pass)
{
    *evidence = (struct evidence){pass, .callers.subject = pass->subject};
    pass_add(pass, (struct consumer){NEEDS_STACK | NEEDS_CYCLES | BOUGH_INSTRUCTIONS, take_slice,
                                     renumber, finish, evidence});
}

void evidence_free(struct evidence *evidence)
{
    excerpt_free(&evidence->excerpt);
    callers_free(&evidence->callers);
    timed_excerpt_free(&evidence->timed);
    free(evidence->entries.items);
    free(evidence->contexts.items);
}
