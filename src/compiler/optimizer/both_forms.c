#include "compiler/optimizer/both_forms.h"

#include "analysis/correlation/steadiness.h"
#include "compiler/optimizer/hammock_copy.h"
#include "compiler/optimizer/unpredictable.h"

#include <llvm-c/DebugInfo.h>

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
    struct hammock copy = copy_hammock(builder, branch);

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
