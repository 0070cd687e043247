#include "compiler/optimizer/unpredictable.h"

#include "compiler/optimizer/passes.h"

#define MARK "unpredictable"

/* A miss costs some 20 cycles, and a conditional move adds two or three to every execution. */
#define LEAST_MISS_RATE 0.15

enum { LEAST_EXECUTIONS = 500, LONGEST_SIDE = 12 };

void mark_unpredictable(const struct guide *guide, struct guided_function *guided)
{
    const id_list *ids = &guide->decisions[guided->id];
    for (size_t i = 0; i < ids->count; i++) {
        const struct decision *decision = &guide->profile.decisions.items[ids->items[i]];
        LLVMValueRef instruction = decision->slot < guided->shape.slots.count
                                       ? guided->shape.slots.items[decision->slot]
                                       : NULL;
        bool is_random =
            decision->executed >= LEAST_EXECUTIONS &&
            (double)decision->mispredicts >= LEAST_MISS_RATE * (double)decision->executed;
        if (!instruction || !(guide->settings->force ? decision->mispredicts > 0 : is_random) ||
            !(LLVMIsABranchInst(instruction) || LLVMIsASelectInst(instruction)))
            continue;
        set_numbers(instruction, MARK, NULL, NULL, 0);
        ++*(LLVMIsASelectInst(instruction) ? &guided->random_selects : &guided->random_branches);
    }
}

/* Where a side of a branch leads once its harmless work is done: itself, if it has other work. */
static LLVMBasicBlockRef end_of_side(LLVMBasicBlockRef side)
{
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(side);
    if (!LLVMIsABranchInst(jump) || LLVMIsConditional(jump) ||
        LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(side))))
        return side;
    unsigned length = 0;
    FOR_EACH_INSTRUCTION (instruction, side)
        if (LLVMIsAStoreInst(instruction) || LLVMIsALoadInst(instruction) ||
            (is_call(instruction) && !LLVMIsAIntrinsicInst(instruction)) ||
            (length += takes_slot(instruction)) > LONGEST_SIDE)
            return side;
    return LLVMGetSuccessor(jump, 0);
}

static bool is_marked_branch(LLVMValueRef terminator)
{
    return LLVMIsABranchInst(terminator) && LLVMIsConditional(terminator) &&
           get_numbers(terminator, MARK, NULL, 0);
}

bool may_become_select(LLVMValueRef terminator)
{
    return is_marked_branch(terminator) && end_of_side(LLVMGetSuccessor(terminator, 0)) ==
                                               end_of_side(LLVMGetSuccessor(terminator, 1));
}

void convert_to_selects(const struct guide *guide)
{
    value_list chosen = {0};
    for (size_t i = 0; i < guide->functions.count; i++) {
        LLVMValueRef function = guide->functions.items[i].function;
        bool has_any = false;
        FOR_EACH_BLOCK (block, function)
            has_any |= is_marked_branch(LLVMGetBasicBlockTerminator(block));
        if (has_any && !has_attribute(function, "optnone"))
            *array_push(&chosen) = function;
    }
    run_llvm_passes(guide->module, "function(simplifycfg<speculate-unpredictables;no-keep-loops>)",
                    &chosen);
    free(chosen.items);
}
