#include "compiler/optimizer/hammock_copy.h"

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

static void note_copy(struct copier *copier, LLVMValueRef original, LLVMValueRef copy)
{
    intern_pointer(&copier->originals, original);
    *array_push(&copier->copies) = copy;
}

/* The copy becomes a way into the join too, if the block is one. */
static LLVMBasicBlockRef copy_block(struct copier *copier, LLVMBasicBlockRef block,
                                    const struct hammock *hammock)
{
    LLVMBasicBlockRef head = LLVMGetInstructionParent(hammock->branch);
    LLVMBasicBlockRef copy = LLVMInsertBasicBlockInContext(context_of(hammock->branch), head, "");
    LLVMPositionBuilderAtEnd(copier->builder, copy);
    LLVMSetCurrentDebugLocation2(copier->builder, NULL);
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (LLVMIsAPHINode(instruction))
            note_copy(copier, instruction, incoming(instruction, head));
        if (!takes_slot(instruction))
            continue;
        LLVMValueRef clone = LLVMInstructionClone(instruction);
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(clone); i++)
            LLVMSetOperand(clone, i, copy_of(copier, LLVMGetOperand(clone, i)));
        LLVMInsertIntoBuilder(copier->builder, clone);
        note_copy(copier, instruction, clone);
    }
    note_copy(copier, LLVMBasicBlockAsValue(block), LLVMBasicBlockAsValue(copy));
    for (LLVMValueRef phi = LLVMGetFirstInstruction(hammock->join);
         LLVMIsAPHINode(phi) && (block == hammock->from[0] || block == hammock->from[1]);
         phi = LLVMGetNextInstruction(phi))
        LLVMAddIncoming(phi, &(LLVMValueRef){copy_of(copier, incoming(phi, block))}, &copy, 1);
    return copy;
}

struct hammock copy_hammock(LLVMBuilderRef builder, LLVMValueRef branch)
{
    struct hammock original;
    find_hammock(branch, &original);
    struct copier copier = {.builder = builder};
    struct hammock copy = original;
    LLVMBasicBlockRef head = LLVMGetInstructionParent(branch);
    for (unsigned way = 0; way < 2; way++)
        if (original.from[way] != head)
            copy_block(&copier, original.from[way], &original);
    copy.branch = LLVMGetBasicBlockTerminator(copy_block(&copier, head, &original));
    for (unsigned way = 0; way < 2; way++)
        copy.from[way] =
            LLVMValueAsBasicBlock(copy_of(&copier, LLVMBasicBlockAsValue(original.from[way])));
    interner_free(&copier.originals);
    free(copier.copies.items);
    return copy;
}
