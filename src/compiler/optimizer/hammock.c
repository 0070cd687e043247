#include "compiler/optimizer/hammock.h"

#include "compiler/optimizer/latency.h"
#include "compiler/optimizer/unpredictable.h"

int merging_work(LLVMBasicBlockRef join, LLVMBasicBlockRef first, LLVMBasicBlockRef second)
{
    enum { FLOAT_SELECT_WORK = 4 };
    int work = 0;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(join); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(phi));
        if (incoming(phi, first) != incoming(phi, second))
            work +=
                kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind ? 1 : FLOAT_SELECT_WORK;
    }
    return work;
}

void merge_ways(const struct speculator *speculator, LLVMValueRef branch, LLVMBasicBlockRef join,
                LLVMBasicBlockRef chosen, LLVMBasicBlockRef other)
{
    for (LLVMValueRef phi = LLVMGetFirstInstruction(join); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        LLVMValueRef value =
            select_by(speculator, branch, 0, incoming(phi, chosen), incoming(phi, other));
        LLVMSetOperand(phi, incoming_index(phi, chosen), value);
        LLVMSetOperand(phi, incoming_index(phi, other), value);
    }
}

static bool is_local_use(LLVMValueRef user, LLVMValueRef value, LLVMBasicBlockRef side)
{
    if (!LLVMIsAPHINode(user))
        return LLVMGetInstructionParent(user) == side;
    for (unsigned i = 0; i < LLVMCountIncoming(user); i++)
        if (LLVMGetIncomingValue(user, i) == value && LLVMGetIncomingBlock(user, i) != side)
            return false;
    return true;
}

/* A copy could not stand in for a block, such as a loop's head, whose values are used later. */
static bool keeps_its_values(LLVMBasicBlockRef side)
{
    FOR_EACH_INSTRUCTION (value, side)
        for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
            if (!is_local_use(LLVMGetUser(use), value, side))
                return false;
    return true;
}

LLVMBasicBlockRef end_of_side(LLVMBasicBlockRef side)
{
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(side);
    return speculation_work(side) == CANNOT_SPECULATE || LLVMIsConditional(jump) ||
                   !keeps_its_values(side)
               ? NULL
               : LLVMGetSuccessor(jump, 0);
}

bool find_hammock(LLVMValueRef branch, struct hammock *hammock)
{
    LLVMBasicBlockRef sides[] = {LLVMGetSuccessor(branch, 0), LLVMGetSuccessor(branch, 1)};
    LLVMBasicBlockRef ends[] = {end_of_side(sides[0]), end_of_side(sides[1])};
    *hammock = (struct hammock){branch, .join = ends[0] == sides[1] || ends[0] == ends[1] ? ends[0]
                                                : ends[1] == sides[0]                     ? ends[1]
                                                                                          : NULL};
    if (!hammock->join || sides[0] == sides[1])
        return false;
    for (unsigned way = 0; way < 2; way++) {
        bool has_side = sides[way] != hammock->join;
        hammock->from[way] = has_side ? sides[way] : LLVMGetInstructionParent(branch);
        hammock->work += has_side ? speculation_work(sides[way]) : 0;
    }
    hammock->work += merging_work(hammock->join, hammock->from[0], hammock->from[1]);
    return true;
}

void go_always(LLVMValueRef branch, unsigned way)
{
    LLVMSetCondition(branch,
                     LLVMConstInt(LLVMInt1TypeInContext(context_of(branch)), way == 0, false));
    forget_misses(branch);
}

double hammock_wait(const struct hammock *hammock)
{
    struct choice choice = {.block = LLVMGetInstructionParent(hammock->branch),
                            .condition = LLVMGetCondition(hammock->branch)};
    for (unsigned way = 0; way < 2; way++)
        choice.sides[way] = hammock->from[way] == choice.block ? NULL : hammock->from[way];
    for (LLVMValueRef phi = LLVMGetFirstInstruction(hammock->join); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        if (incoming(phi, hammock->from[0]) == incoming(phi, hammock->from[1]))
            continue;
        *array_push(&choice.results) = phi;
        for (unsigned way = 0; way < 2; way++)
            *array_push(&choice.values) = incoming(phi, hammock->from[way]);
    }
    double wait = waiting_cycles(&choice);
    free(choice.results.items);
    free(choice.values.items);
    return wait;
}

void flatten_hammock(struct speculator *speculator, const struct hammock *hammock)
{
    LLVMValueRef branch = hammock->branch;
    for (unsigned way = 0; way < 2; way++)
        if (LLVMGetSuccessor(branch, way) != hammock->join)
            speculate(speculator, branch, way);
    merge_ways(speculator, branch, hammock->join, hammock->from[0], hammock->from[1]);
    /* A loop's metadata is on its jumps back, and the one that stays must have it. */
    go_always(branch, LLVMGetSuccessor(branch, 0) == hammock->join);
}
