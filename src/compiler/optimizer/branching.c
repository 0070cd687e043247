#include "compiler/optimizer/branching.h"

#include "compiler/optimizer/both_forms.h"
#include "compiler/optimizer/forms.h"
#include "compiler/optimizer/passes.h"
#include "compiler/optimizer/unpredictable.h"

#include <llvm-c/DebugInfo.h>

struct tally {
    uint32_t branches, both;
};

static bool uses_any(LLVMValueRef instruction, const value_list *values)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        for (size_t k = 0; k < values->count; k++)
            if (LLVMGetOperand(instruction, (unsigned)i) == values->items[k])
                return true;
    return false;
}

/* Those of one condition that can all be put off until the last. */
static void gather_selects(LLVMValueRef first, value_list *selects)
{
    selects->count = 0;
    *array_push(selects) = first;
    for (LLVMValueRef next = LLVMGetNextInstruction(first); next && !uses_any(next, selects);
         next = LLVMGetNextInstruction(next))
        if (is_conditional_move(next) && LLVMGetOperand(next, 0) == LLVMGetOperand(first, 0))
            *array_push(selects) = next;
}

/* Returns the branch. The selects' block keeps what follows them. */
static LLVMValueRef branch_for(LLVMBuilderRef builder, const value_list *selects)
{
    LLVMValueRef last = selects->items[selects->count - 1], after = LLVMGetNextInstruction(last);
    struct odds odds = odds_of(selects->items[0]);
    LLVMBasicBlockRef join = LLVMGetInstructionParent(last), head = split_block_before(after);
    LLVMBasicBlockRef side = LLVMInsertBasicBlockInContext(context_of(last), join, "");
    unsigned rare_way = odds.true_share > 0.5;
    LLVMPositionBuilderAtEnd(builder, side);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(last));
    LLVMBuildBr(builder, join);
    LLVMPositionBuilderAtEnd(builder, head);
    /* A select may take a poison condition, and a branch may not. */
    LLVMValueRef branch =
        LLVMBuildCondBr(builder, LLVMBuildFreeze(builder, LLVMGetOperand(last, 0), ""),
                        rare_way ? join : side, rare_way ? side : join);
    set_share(branch, odds.true_share);
    LLVMPositionBuilderBefore(builder, after);
    for (size_t i = 0; i < selects->count; i++) {
        LLVMValueRef select = selects->items[i];
        LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(select), "");
        LLVMAddIncoming(phi,
                        (LLVMValueRef[]){LLVMGetOperand(select, 1 + rare_way),
                                         LLVMGetOperand(select, 2 - rare_way)},
                        (LLVMBasicBlockRef[]){side, head}, 2);
        LLVMReplaceAllUsesWith(select, phi);
        LLVMInstructionEraseFromParent(select);
    }
    return branch;
}

static void convert_selects(const struct guide *guide, struct speculator *speculator,
                            LLVMBasicBlockRef block, struct tally *tally)
{
    value_list selects = {0};
    for (LLVMValueRef next = LLVMGetFirstInstruction(block); next;
         next = LLVMGetNextInstruction(next)) {
        if (!is_conditional_move(next))
            continue;
        gather_selects(next, &selects);
        enum form form = select_form(guide, &selects);
        for (size_t i = 0; i < selects.count && form == FORM_UNMARKED; i++)
            forget_misses(selects.items[i]);
        if (form == FORM_AS_IT_IS || form == FORM_UNMARKED)
            continue;
        double steady_share = odds_of(next).steady_share;
        LLVMValueRef branch = branch_for(speculator->builder, &selects);
        if (form == FORM_BOTH)
            keep_both_forms(speculator, branch, steady_share);
        ++*(form == FORM_BOTH ? &tally->both : &tally->branches);
        next = LLVMGetFirstInstruction(block);
    }
    free(selects.items);
}

/* New blocks stand before the one that they came from, or have no odds. */
static struct tally convert_function(const struct guide *guide, LLVMValueRef function)
{
    struct speculator speculator = {.builder = LLVMCreateBuilderInContext(context_of(function))};
    struct tally tally = {0};
    FOR_EACH_BLOCK (block, function) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        convert_selects(guide, &speculator, block, &tally);
        enum form form = branch_form(guide, terminator, &(struct hammock){0});
        if (form == FORM_UNMARKED)
            forget_misses(terminator);
        if (form == FORM_BOTH) {
            keep_both_forms(&speculator, terminator, odds_of(terminator).steady_share);
            tally.both++;
        }
    }
    LLVMDisposeBuilder(speculator.builder);
    return tally;
}

void add_branches(const struct guide *guide)
{
    value_list with_slots = {0};
    for (size_t i = 0; i < guide->functions.count; i++) {
        LLVMValueRef function = guide->functions.items[i].function;
        if (has_attribute(function, "optnone"))
            continue;
        struct tally tally = convert_function(guide, function);
        if (tally.branches > 0)
            remark(guide, function, "made branches of predictable selects: %u", tally.branches);
        if (tally.both > 0) {
            remark(guide, function, "kept both forms of decisions: %u", tally.both);
            *array_push(&with_slots) = function;
        }
    }
    run_llvm_passes(guide->module, "function(mem2reg)", &with_slots);
    free(with_slots.items);
}
