#include "compiler/ir/ir.h"

const char *name_of(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length > 0 ? name : "";
}

const char *source_name(LLVMModuleRef module)
{
    size_t length;
    return basename(LLVMGetSourceFileName(module, &length));
}

LLVMContextRef context_of(LLVMValueRef value)
{
    return LLVMGetTypeContext(LLVMTypeOf(value));
}

LLVMValueRef constant_32(LLVMContextRef context, uint32_t number)
{
    return LLVMConstInt(LLVMInt32TypeInContext(context), number, false);
}

bool has_body(LLVMValueRef function)
{
    return !LLVMIsDeclaration(function) &&
           LLVMGetLinkage(function) != LLVMAvailableExternallyLinkage;
}

unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

bool has_attribute(LLVMValueRef function, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
}

void add_attribute(LLVMValueRef function, const char *name)
{
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context_of(function), attribute_kind(name), 0));
}

void remove_attribute(LLVMValueRef function, const char *name)
{
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
}

bool call_has_attribute(LLVMValueRef call, const char *name)
{
    return LLVMGetCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, attribute_kind(name)) ||
           (direct_callee(call) && has_attribute(direct_callee(call), name));
}

bool is_call(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction);
}

LLVMValueRef direct_callee(LLVMValueRef call)
{
    return LLVMIsAFunction(LLVMGetCalledValue(call));
}

bool is_must_tail_call(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) &&
           LLVMGetTailCallKind(instruction) == LLVMTailCallKindMustTail;
}

bool takes_slot(LLVMValueRef instruction)
{
    return !LLVMIsAPHINode(instruction) && !LLVMIsADbgInfoIntrinsic(instruction);
}

uint32_t function_size(LLVMValueRef function)
{
    uint32_t size = 0;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            size += takes_slot(instruction);
    return size;
}

bool is_conditional_move(LLVMValueRef instruction)
{
    if (!LLVMIsASelectInst(instruction))
        return false;
    LLVMTypeRef flag = LLVMInt1TypeInContext(context_of(instruction));
    return LLVMTypeOf(LLVMGetOperand(instruction, 0)) == flag && LLVMTypeOf(instruction) != flag;
}

LLVMValueRef first_insertion_point(LLVMBasicBlockRef block)
{
    LLVMValueRef instruction = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(instruction) || LLVMIsALandingPadInst(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

unsigned incoming_index(LLVMValueRef phi, LLVMBasicBlockRef block)
{
    unsigned index = 0;
    while (LLVMGetIncomingBlock(phi, index) != block)
        index++;
    return index;
}

LLVMValueRef incoming(LLVMValueRef phi, LLVMBasicBlockRef block)
{
    return LLVMGetIncomingValue(phi, incoming_index(phi, block));
}

/* Replacing a block also renames it in its successors' phis, unless it has no terminator. */
LLVMBasicBlockRef split_block_before(LLVMValueRef instruction)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(context_of(instruction), block, "");
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context_of(instruction));
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    LLVMInstructionRemoveFromParent(terminator);
    LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(block), LLVMBasicBlockAsValue(head));
    LLVMPositionBuilderAtEnd(builder, block);
    LLVMInsertIntoBuilder(builder, terminator);
    LLVMPositionBuilderAtEnd(builder, head);
    for (LLVMValueRef next; (next = LLVMGetFirstInstruction(block)) != instruction;) {
        LLVMInstructionRemoveFromParent(next);
        LLVMInsertIntoBuilder(builder, next);
    }
    LLVMDisposeBuilder(builder);
    return head;
}

unsigned metadata_kind(LLVMContextRef context, const char *kind)
{
    return LLVMGetMDKindIDInContext(context, kind, (unsigned)strlen(kind));
}

void set_numbers(LLVMValueRef instruction, const char *kind, const char *heading,
                 const uint32_t *numbers, size_t count)
{
    LLVMContextRef context = context_of(instruction);
    LLVMMetadataRef *operands = allocate(count + 1, sizeof *operands);
    size_t used = 0;
    if (heading)
        operands[used++] = LLVMMDStringInContext2(context, heading, strlen(heading));
    for (size_t i = 0; i < count; i++)
        operands[used++] = LLVMValueAsMetadata(constant_32(context, numbers[i]));
    LLVMSetMetadata(instruction, metadata_kind(context, kind),
                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, operands, used)));
    free(operands);
}

LLVMValueRef metadata_operand(LLVMValueRef node, unsigned index)
{
    unsigned count = LLVMGetMDNodeNumOperands(node);
    LLVMValueRef *operands = allocate(count, sizeof *operands);
    LLVMGetMDNodeOperands(node, operands);
    LLVMValueRef operand = index < count ? operands[index] : NULL;
    free(operands);
    return operand;
}

bool get_numbers(LLVMValueRef instruction, const char *kind, uint32_t *numbers, size_t count)
{
    LLVMValueRef node = LLVMGetMetadata(instruction, metadata_kind(context_of(instruction), kind));
    for (unsigned i = 0; node && i < count; i++) {
        LLVMValueRef operand = metadata_operand(node, i);
        if (operand && LLVMIsAConstantInt(operand))
            numbers[i] = (uint32_t)LLVMConstIntGetZExtValue(operand);
        else if (i == 0)
            return false;
    }
    return node != NULL;
}

void clear_metadata(LLVMValueRef instruction, const char *kind)
{
    LLVMSetMetadata(instruction, metadata_kind(context_of(instruction), kind), NULL);
}
