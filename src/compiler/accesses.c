#include "compiler/accesses.h"

#include <llvm-c/Target.h>

bool accesses_memory(LLVMValueRef instruction)
{
    return LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction) ||
           LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) ||
           LLVMIsAMemIntrinsic(instruction);
}

static LLVMValueRef size_of(const struct instrumenter *instrumenter, LLVMValueRef value)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(instrumenter->unit));
    bool is_fixed = LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMScalableVectorTypeKind;
    return constant_32(context_of(value),
                       is_fixed ? (uint32_t)LLVMStoreSizeOfType(layout, LLVMTypeOf(value)) : 0);
}

static void report(const struct instrumenter *instrumenter, LLVMValueRef pointer, LLVMValueRef size,
                   bool is_store)
{
    LLVMContextRef context = context_of(pointer);
    LLVMBuilderRef builder = instrumenter->builder;
    LLVMValueRef arguments[3] = {[2] = constant_32(context, is_store)};
    arguments[0] = LLVMBuildPtrToInt(builder, pointer, LLVMInt64TypeInContext(context), "");
    arguments[1] = LLVMBuildIntCast2(builder, size, LLVMInt32TypeInContext(context), false, "");
    call_runtime(builder, instrumenter->report_access, arguments, COUNT_OF(arguments));
}

void report_accesses(const struct instrumenter *instrumenter, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(instrumenter->builder, instruction);
    LLVMValueRef first = LLVMGetOperand(instruction, 0);
    if (LLVMIsALoadInst(instruction)) {
        report(instrumenter, first, size_of(instrumenter, instruction), false);
        return;
    }
    LLVMValueRef second = LLVMGetOperand(instruction, 1);
    if (LLVMIsAStoreInst(instruction)) {
        report(instrumenter, second, size_of(instrumenter, first), true);
    } else if (LLVMIsAMemIntrinsic(instruction)) {
        if (LLVMGetTypeKind(LLVMTypeOf(second)) == LLVMPointerTypeKind)
            report(instrumenter, second, LLVMGetOperand(instruction, 2), false);
        report(instrumenter, first, LLVMGetOperand(instruction, 2), true);
    } else {
        report(instrumenter, first, size_of(instrumenter, second), false);
        report(instrumenter, first, size_of(instrumenter, second), true);
    }
}
