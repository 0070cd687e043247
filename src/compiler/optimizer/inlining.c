#include "compiler/optimizer/inlining.h"

#include "compiler/optimizer/passes.h"

enum { MOST_CALLS_PER_CALLER = 4 };

struct call {
    struct guided_function *caller, *callee;
    LLVMValueRef instruction;
    uint32_t slot, size, round;
    double gain;
};

typedef ARRAY(struct call) call_list;

/* The mispredictions of a caller's branches and of those in one of its calls, if history crosses
 * that call or if it does not. */
static uint64_t count_misses(const struct guide *guide, const struct call *call, bool crosses)
{
    const struct profile *profile = &guide->profile;
    const id_list *rows = &guide->rows[call->caller->id];
    struct history_trees trees = {0};
    for (size_t i = 0; i < rows->count; i++) {
        struct row row = profile_row(profile, rows->items[i]);
        if (row.kind == ROW_SUCCESSION)
            continue;
        const struct profile_edge *outcome = window_outcome(profile, row);
        bool is_inside = outcome->call == call->slot;
        if (row.kind != (crosses || is_inside ? ROW_CROSSING : ROW_WINDOW) ||
            (!is_inside && outcome->call != NO_CALL) ||
            profile->decisions.items[outcome->decision].kind != DECISION_BRANCH)
            continue;
        uint32_t context[MAX_DEPTH], length = 0;
        for (uint32_t k = 0; k + 1 < row.length; k++) {
            uint32_t within = profile_edge(profile, row.words[k])->call;
            if (!crosses && is_inside && within != call->slot)
                length = 0;
            else if (within == call->slot || within == NO_CALL)
                context[length++] = row.words[k];
        }
        trees_add(&trees, outcome->decision, (struct context){context, length},
                  (unsigned)outcome->way, profile->counts.items[rows->items[i]][TRAINING]);
    }
    uint64_t misses = trees_prune(&trees, guide->least_gain);
    trees_free(&trees);
    return misses;
}

/* By slot: the decisions made in each of a function's calls. Free it. */
static uint64_t *weigh_calls(const struct guide *guide, const struct guided_function *caller)
{
    uint64_t *weights = allocate(caller->shape.slots.count, sizeof *weights);
    const id_list *rows = &guide->rows[caller->id];
    for (size_t i = 0; i < rows->count; i++) {
        struct row row = profile_row(&guide->profile, rows->items[i]);
        uint32_t slot =
            row.kind == ROW_CROSSING ? window_outcome(&guide->profile, row)->call : NO_CALL;
        if (slot < caller->shape.slots.count)
            weights[slot] += guide->profile.counts.items[rows->items[i]][TRAINING];
    }
    return weights;
}

static struct guided_function *find_guided(const struct guide *guide, LLVMValueRef function)
{
    for (size_t i = 0; i < guide->functions.count; i++)
        if (guide->functions.items[i].function == function)
            return &guide->functions.items[i];
    return NULL;
}

static void find_calls(const struct guide *guide, struct guided_function *caller, double price,
                       call_list *calls)
{
    const struct code_graph *graph = &caller->shape.graph;
    uint64_t *weights = weigh_calls(guide, caller);
    for (size_t i = 0; i < graph->inlinable_calls.count; i++) {
        uint32_t slot = graph->inlinable_calls.items[i];
        LLVMValueRef instruction = caller->shape.slots.items[slot],
                     callee = direct_callee(instruction);
        struct call call = {caller, NULL, instruction, slot, .size = function_size(callee)};
        if ((double)weights[slot] <= price * call.size ||
            !(call.callee = find_guided(guide, callee)))
            continue;
        call.gain =
            (double)count_misses(guide, &call, false) - (double)count_misses(guide, &call, true);
        if (call.gain > price * call.size || guide->settings->force)
            *array_push(calls) = call;
    }
    free(weights);
}

static int by_worth(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    if (a->gain / a->size != b->gain / b->size)
        return a->gain / a->size > b->gain / b->size ? -1 : 1;
    if (a->caller != b->caller)
        return a->caller < b->caller ? -1 : 1;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

/* One call of each caller at a time, so that its tags can be told from the others'. */
static void inline_round(const struct guide *guide, const call_list *calls, uint32_t round)
{
    value_list callers = {0};
    LLVMAttributeRef always = LLVMCreateEnumAttribute(LLVMGetModuleContext(guide->module),
                                                      attribute_kind("alwaysinline"), 0);
    for (const struct call *call = calls->items; call < calls->items + calls->count; call++) {
        if (call->round != round)
            continue;
        LLVMAddCallSiteAttribute(call->instruction, LLVMAttributeFunctionIndex, always);
        *array_push(&callers) = call->caller->function;
    }
    run_llvm_passes(guide->module, "always-inline", &callers);
    for (const struct call *call = calls->items; call < calls->items + calls->count; call++)
        if (call->round == round)
            guide_adopt_tags(guide, call->caller, call->slot);
    free(callers.items);
}

uint64_t inline_correlated_calls(struct guide *guide, double price, double budget)
{
    call_list calls = {0};
    array_extend(&calls, 0);
    bool may_inline = true;
    /* LLVM's inliner would delete such a function once it is unused, while the guide holds it. */
    for (size_t i = 0; i < guide->functions.count; i++)
        may_inline &= !has_attribute(guide->functions.items[i].function, "alwaysinline") ||
                      LLVMGetLinkage(guide->functions.items[i].function) == LLVMExternalLinkage;
    for (size_t i = 0; i < guide->functions.count && may_inline; i++)
        if (!has_attribute(guide->functions.items[i].function, "optnone"))
            find_calls(guide, &guide->functions.items[i], price, &calls);
    qsort(calls.items, calls.count, sizeof *calls.items, by_worth);
    uint64_t growth = 0;
    for (struct call *call = calls.items; call < calls.items + calls.count; call++) {
        /* The profile's histories cross one call and no more. */
        if (call->caller->was_inlined || call->callee->inlined_calls > 0 ||
            call->caller->inlined_calls == MOST_CALLS_PER_CALLER ||
            (double)(growth + call->size) > budget)
            continue;
        call->round = ++call->caller->inlined_calls;
        call->callee->was_inlined = true;
        growth += call->size;
    }
    for (uint32_t round = 1; round <= MOST_CALLS_PER_CALLER; round++)
        inline_round(guide, &calls, round);
    for (const struct call *call = calls.items; call < calls.items + calls.count; call++) {
        if (call->round != 1)
            continue;
        shape_free(&call->caller->shape);
        shape_build(&call->caller->shape, call->caller->function);
    }
    free(calls.items);
    return growth;
}
