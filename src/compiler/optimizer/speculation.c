#include "compiler/optimizer/speculation.h"

#define ZEROS "bough.zeros"

enum { SLOT_BYTES = 16, MOST_WORK = 40, ACCESS_WORK = 2, DIVISION_WORK = 4, FLOAT_WORK = 2 };

static bool is_scalar(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMPointerTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind ||
           (kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64);
}

static LLVMValueRef address_of(LLVMValueRef access)
{
    return LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL);
}

static bool is_plain_access(LLVMValueRef access)
{
    LLVMValueRef value = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access;
    return !LLVMGetVolatile(access) && LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic &&
           is_scalar(LLVMTypeOf(value)) && LLVMGetAlignment(access) <= SLOT_BYTES &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(address_of(access))) == 0;
}

/* Dividing by 0 traps, and so may dividing by -1. */
static bool has_safe_divisor(LLVMValueRef division)
{
    LLVMValueRef divisor = LLVMGetOperand(division, 1);
    return LLVMIsAConstantInt(divisor) && is_scalar(LLVMTypeOf(divisor)) &&
           LLVMConstIntGetSExtValue(divisor) > 0;
}

/* The rest of the speculatable ones may become calls, or take long. */
static bool is_quick_intrinsic(LLVMValueRef call)
{
    static const char *const prefixes[] = {
        "llvm.smin.", "llvm.smax.", "llvm.umin.",  "llvm.umax.", "llvm.abs.",
        "llvm.fshl.", "llvm.fshr.", "llvm.bswap.", "llvm.fabs.", "llvm.fmuladd."};
    for (size_t i = 0; LLVMIsAIntrinsicInst(call) && i < COUNT_OF(prefixes); i++)
        if (strncmp(name_of(direct_callee(call)), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static int work_of(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMStore:
        return is_plain_access(instruction) ? ACCESS_WORK : CANNOT_SPECULATE;
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
        return has_safe_divisor(instruction) ? DIVISION_WORK : CANNOT_SPECULATE;
    case LLVMFDiv:
    case LLVMFRem:
        return CANNOT_SPECULATE;
    case LLVMCall:
        return !takes_slot(instruction)          ? 0
               : is_quick_intrinsic(instruction) ? FLOAT_WORK
                                                 : CANNOT_SPECULATE;
    case LLVMPHI:           /* A copy of the side has none. */
    case LLVMGetElementPtr: /* These four mostly fold into their neighbours. */
    case LLVMZExt:
    case LLVMTrunc:
    case LLVMFreeze:
        return 0;
    case LLVMICmp:
    case LLVMFCmp:
    case LLVMSelect:
    case LLVMFNeg:
        return 1;
    default:
        return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction)
                   ? 1
                   : CANNOT_SPECULATE;
    }
}

bool is_private_side(LLVMBasicBlockRef side)
{
    LLVMUseRef way_in = LLVMGetFirstUse(LLVMBasicBlockAsValue(side));
    return !LLVMGetNextUse(way_in) && LLVMGetInstructionParent(LLVMGetUser(way_in)) != side &&
           !LLVMIsAPHINode(LLVMGetFirstInstruction(side));
}

int speculation_work(LLVMBasicBlockRef side)
{
    LLVMValueRef end = LLVMGetBasicBlockTerminator(side);
    if (!LLVMIsABranchInst(end))
        return CANNOT_SPECULATE;
    int total = 0;
    for (LLVMValueRef next = LLVMGetFirstInstruction(side); next != end;
         next = LLVMGetNextInstruction(next)) {
        int work = work_of(next);
        bool has_value = LLVMGetTypeKind(LLVMTypeOf(next)) != LLVMVoidTypeKind;
        if (work == CANNOT_SPECULATE || (has_value && !is_scalar(LLVMTypeOf(next))) ||
            (total += work) > MOST_WORK)
            return CANNOT_SPECULATE;
    }
    return total;
}

static LLVMTypeRef slot_type(LLVMValueRef branch)
{
    return LLVMVectorType(LLVMInt8TypeInContext(context_of(branch)), SLOT_BYTES);
}

/* Loads have a slot apart from stores, for which they would otherwise wait. */
static LLVMValueRef zeros(LLVMValueRef branch)
{
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(branch)));
    LLVMValueRef slot = LLVMGetNamedGlobal(module, ZEROS);
    if (slot)
        return slot;
    slot = LLVMAddGlobal(module, slot_type(branch), ZEROS);
    LLVMSetInitializer(slot, LLVMConstNull(slot_type(branch)));
    LLVMSetLinkage(slot, LLVMPrivateLinkage);
    LLVMSetAlignment(slot, SLOT_BYTES);
    LLVMSetGlobalConstant(slot, true);
    return slot;
}

static LLVMValueRef scratch(struct speculator *speculator, LLVMValueRef branch)
{
    if (!speculator->scratch) {
        LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(branch));
        LLVMPositionBuilderBefore(speculator->builder,
                                  LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
        speculator->scratch = LLVMBuildAlloca(speculator->builder, slot_type(branch), "");
        LLVMSetAlignment(speculator->scratch, SLOT_BYTES);
    }
    return speculator->scratch;
}

LLVMValueRef select_by(const struct speculator *speculator, LLVMValueRef branch, unsigned way,
                       LLVMValueRef chosen, LLVMValueRef other)
{
    if (chosen == other)
        return chosen;
    LLVMPositionBuilderBefore(speculator->builder, branch);
    LLVMValueRef select = LLVMBuildSelect(speculator->builder, LLVMGetCondition(branch),
                                          way ? other : chosen, way ? chosen : other, "");
    if (LLVMIsASelectInst(select))
        set_numbers(select, "unpredictable", NULL, NULL, 0);
    return select;
}

/* What was promised of it, such as a range of values, held only under the branch. */
static void drop_promises(LLVMValueRef instruction)
{
    size_t count;
    LLVMValueMetadataEntry *entries =
        LLVMInstructionGetAllMetadataOtherThanDebugLoc(instruction, &count);
    unsigned kept = metadata_kind(context_of(instruction), "unpredictable");
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) != kept)
            LLVMSetMetadata(instruction, LLVMValueMetadataEntriesGetKind(entries, i), NULL);
    LLVMDisposeValueMetadataEntries(entries);
    for (unsigned i = 0; is_call(instruction) && i <= LLVMGetNumArgOperands(instruction); i++)
        LLVMRemoveCallSiteEnumAttribute(instruction, i, attribute_kind("noundef"));
}

void speculate(struct speculator *speculator, LLVMValueRef branch, unsigned way)
{
    LLVMBasicBlockRef side = LLVMGetSuccessor(branch, way);
    for (LLVMValueRef next;
         (next = LLVMGetFirstInstruction(side)) != LLVMGetBasicBlockTerminator(side);) {
        if (!takes_slot(next)) {
            LLVMInstructionEraseFromParent(next);
            continue;
        }
        bool stores = LLVMIsAStoreInst(next);
        if (stores || LLVMIsALoadInst(next)) {
            LLVMValueRef slot = stores ? scratch(speculator, branch) : zeros(branch);
            LLVMSetOperand(next, stores,
                           select_by(speculator, branch, way, address_of(next), slot));
        }
        drop_promises(next);
        LLVMInstructionRemoveFromParent(next);
        LLVMPositionBuilderBefore(speculator->builder, branch);
        LLVMInsertIntoBuilder(speculator->builder, next);
    }
}
