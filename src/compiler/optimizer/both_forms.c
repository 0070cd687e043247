#include "compiler/optimizer/both_forms.h"

#include "analysis/correlation/steadiness.h"
#include "compiler/optimizer/unpredictable.h"

#include <llvm-c/DebugInfo.h>

struct copier {
    LLVMBuilderRef builder;
    struct interner originals;
    value_list copies; /* By original. */
};

static LLVMValueRef copy_of(const struct copier *copier, LLVMValueRef value)
{
    uint32_t id = find_pointer(&copier->originals, value);
    return id < copier->copies.count ? copier->copies.items[id] : value;
}

/* The copy becomes a way into the join too, if the block is one. */
static LLVMBasicBlockRef copy_block(struct copier *copier, LLVMBasicBlockRef block,
                                    const struct hammock *hammock)
{
    LLVMBasicBlockRef copy = LLVMInsertBasicBlockInContext(
        context_of(hammock->branch), LLVMGetInstructionParent(hammock->branch), "");
    LLVMPositionBuilderAtEnd(copier->builder, copy);
    LLVMSetCurrentDebugLocation2(copier->builder, NULL);
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (!takes_slot(instruction))
            continue;
        LLVMValueRef clone = LLVMInstructionClone(instruction);
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(clone); i++)
            LLVMSetOperand(clone, i, copy_of(copier, LLVMGetOperand(clone, i)));
        LLVMInsertIntoBuilder(copier->builder, clone);
        intern_pointer(&copier->originals, instruction);
        *array_push(&copier->copies) = clone;
    }
    intern_pointer(&copier->originals, LLVMBasicBlockAsValue(block));
    *array_push(&copier->copies) = LLVMBasicBlockAsValue(copy);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(hammock->join);
         LLVMIsAPHINode(phi) && (block == hammock->from[0] || block == hammock->from[1]);
         phi = LLVMGetNextInstruction(phi))
        LLVMAddIncoming(phi, &(LLVMValueRef){copy_of(copier, incoming(phi, block))}, &copy, 1);
    return copy;
}

static struct hammock copy_hammock(LLVMBuilderRef builder, const struct hammock *hammock)
{
    struct copier copier = {.builder = builder};
    struct hammock copy = *hammock;
    LLVMBasicBlockRef head = LLVMGetInstructionParent(hammock->branch);
    for (unsigned way = 0; way < 2; way++)
        if (hammock->from[way] != head)
            copy_block(&copier, hammock->from[way], hammock);
    copy.branch = LLVMGetBasicBlockTerminator(copy_block(&copier, head, hammock));
    for (unsigned way = 0; way < 2; way++)
        copy.from[way] =
            LLVMValueAsBasicBlock(copy_of(&copier, LLVMBasicBlockAsValue(hammock->from[way])));
    interner_free(&copier.originals);
    free(copier.copies.items);
    return copy;
}

static LLVMValueRef make_slot(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef first)
{
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMValueRef slot = LLVMBuildAlloca(builder, LLVMTypeOf(first), "");
    LLVMBuildStore(builder, first, slot);
    return slot;
}

static void take_outcome(LLVMBuilderRef builder, LLVMValueRef outcome, LLVMValueRef history_slot,
                         LLVMValueRef stint_slot)
{
    LLVMTypeRef wide = LLVMGetAllocatedType(history_slot), half = LLVMGetAllocatedType(stint_slot);
    LLVMValueRef history = LLVMBuildLoad2(builder, wide, history_slot, "");
    history = LLVMBuildAdd(builder, LLVMBuildAdd(builder, history, history, ""),
                           LLVMBuildZExt(builder, outcome, wide, ""), "");
    LLVMBuildStore(builder, history, history_slot);
    LLVMValueRef older = LLVMBuildLShr(builder, history, LLVMConstInt(wide, STEADY_PERIOD, 0), "");
    LLVMValueRef repeats =
        LLVMBuildICmp(builder, LLVMIntEQ, LLVMBuildTrunc(builder, history, half, ""),
                      LLVMBuildTrunc(builder, older, half, ""), "");
    LLVMBuildStore(builder,
                   LLVMBuildSelect(builder, repeats, LLVMConstInt(half, STEADY_STINT, 0),
                                   LLVMConstNull(half), ""),
                   stint_slot);
}

void keep_both_forms(struct speculator *speculator, LLVMValueRef branch, double steady_share)
{
    LLVMBuilderRef builder = speculator->builder;
    LLVMContextRef context = context_of(branch);
    LLVMBasicBlockRef with_branch = LLVMGetInstructionParent(branch);
    LLVMValueRef function = LLVMGetBasicBlockParent(with_branch), zero = constant_32(context, 0);
    LLVMValueRef stint = make_slot(builder, function, zero);
    LLVMValueRef history = make_slot(
        builder, function, LLVMConstInt(LLVMInt64TypeInContext(context), FIRST_HISTORY, false));
    forget_misses(branch);
    LLVMBasicBlockRef head = split_block_before(branch);
    struct hammock hammock;
    find_hammock(branch, &hammock);
    struct hammock copy = copy_hammock(builder, &hammock);

    LLVMPositionBuilderAtEnd(builder, head);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(branch));
    LLVMValueRef left = LLVMBuildSub(builder, LLVMBuildLoad2(builder, LLVMTypeOf(zero), stint, ""),
                                     constant_32(context, 1), "");
    LLVMBuildStore(builder, left, stint);
    set_share(LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSGE, left, zero, ""),
                              with_branch, LLVMGetInstructionParent(copy.branch)),
              steady_share);
    LLVMPositionBuilderBefore(builder, copy.branch);
    take_outcome(builder, LLVMGetCondition(copy.branch), history, stint);
    flatten_hammock(speculator, &copy);
}
