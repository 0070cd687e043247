#include "compiler/ir/shape.h"

enum { LARGEST_INLINED = 200 };

static bool is_local(LLVMValueRef function)
{
    LLVMLinkage linkage = LLVMGetLinkage(function);
    return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

static bool is_small(LLVMValueRef function)
{
    uint32_t size = 0;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if ((size += takes_slot(instruction)) > LARGEST_INLINED)
                return false;
    return true;
}

static bool same_text_attribute(LLVMValueRef a, LLVMValueRef b, const char *name)
{
    unsigned length = (unsigned)strlen(name);
    return LLVMGetStringAttributeAtIndex(a, LLVMAttributeFunctionIndex, name, length) ==
           LLVMGetStringAttributeAtIndex(b, LLVMAttributeFunctionIndex, name, length);
}

bool is_inlinable(LLVMValueRef call)
{
    LLVMValueRef callee = direct_callee(call);
    LLVMValueRef caller = LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
    if (!callee || callee == caller || !has_body(callee) || is_must_tail_call(call))
        return false;
    LLVMLinkage linkage = LLVMGetLinkage(callee);
    bool is_certain = is_local(callee) || linkage == LLVMExternalLinkage ||
                      linkage == LLVMLinkOnceODRLinkage || linkage == LLVMWeakODRLinkage;
    return is_certain && !call_has_attribute(call, "noinline") &&
           !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(callee)) &&
           same_text_attribute(caller, callee, "target-features") &&
           same_text_attribute(caller, callee, "target-cpu") && is_small(callee);
}

static void add_successors(struct shape *shape, struct code_block *block, LLVMValueRef terminator,
                           uint32_t *last_user)
{
    struct code_graph *graph = &shape->graph;
    block->first_successor = (uint32_t)graph->successors.count;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
        uint32_t successor = find_pointer(&shape->block_ids, LLVMGetSuccessor(terminator, i));
        if (last_user[successor] == graph->blocks.count)
            continue;
        last_user[successor] = (uint32_t)graph->blocks.count;
        *array_push(&graph->successors) = successor;
        block->successor_count++;
    }
    block->kind = LLVMIsAInvokeInst(terminator)   ? BLOCK_INVOKE
                  : block->successor_count == 0   ? BLOCK_EXIT
                  : block->successor_count == 1   ? BLOCK_JUMP
                  : LLVMIsABranchInst(terminator) ? BLOCK_BRANCH
                                                  : BLOCK_MULTIWAY;
}

/* An invoke needs a jump for each way on, and a branch one if it cannot fall into the next block.
 */
static uint32_t jumps_after(const struct code_graph *graph, const struct code_block *block)
{
    if (block->kind == BLOCK_INVOKE)
        return 2;
    return block->kind == BLOCK_BRANCH && block_successor(graph, block, 1) != graph->blocks.count;
}

/* Constants are left out, so that a moved __LINE__ does not make a profile stale. */
static uint64_t hash_shape(const struct shape *shape)
{
    byte_array facts = {0};
    for (size_t i = 0; i < shape->slots.count; i++) {
        LLVMValueRef instruction = shape->slots.items[i];
        put_number(&facts, instruction ? LLVMGetInstructionOpcode(instruction) : 0);
        if (instruction && LLVMIsAICmpInst(instruction))
            put_number(&facts, LLVMGetICmpPredicate(instruction));
    }
    for (size_t i = 0; i < shape->graph.successors.count; i++)
        put_number(&facts, shape->graph.successors.items[i]);
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a: profiles depend on this never changing. */
    for (size_t i = 0; i < facts.count; i++)
        hash = (hash ^ facts.items[i]) * 0x100000001b3;
    free(facts.items);
    return hash;
}

void shape_build(struct shape *shape, LLVMValueRef function)
{
    *shape = (struct shape){.function = function};
    struct code_graph *graph = &shape->graph;
    graph->name = copy_string(name_of(function));
    graph->flags = is_local(function) ? GRAPH_LOCAL : 0;
    FOR_EACH_BLOCK (block, function)
        intern_pointer(&shape->block_ids, block);
    uint32_t *last_user = allocate(interner_count(&shape->block_ids), sizeof *last_user);
    FOR_EACH_BLOCK (source, function) {
        struct code_block *block = array_push(&graph->blocks);
        block->slot = (uint32_t)shape->slots.count;
        FOR_EACH_INSTRUCTION (instruction, source) {
            if (!takes_slot(instruction))
                continue;
            if (is_call(instruction) && is_inlinable(instruction))
                *array_push(&graph->inlinable_calls) = (uint32_t)shape->slots.count;
            *array_push(&shape->slots) = instruction;
        }
        block->last_slot = (uint32_t)shape->slots.count - 1;
        add_successors(shape, block, LLVMGetBasicBlockTerminator(source), last_user);
        array_extend(&shape->slots, shape->slots.count + jumps_after(graph, block));
    }
    free(last_user);
    graph->slot_count = (uint32_t)shape->slots.count;
    graph->hash = hash_shape(shape);
}

void shape_free(struct shape *shape)
{
    code_graph_free(&shape->graph);
    interner_free(&shape->block_ids);
    free(shape->slots.items);
}

uint32_t shape_way(const struct shape *shape, uint32_t block, unsigned index)
{
    uint32_t way = 0,
             successor = find_pointer(&shape->block_ids,
                                      LLVMGetSuccessor(shape_terminator(shape, block), index));
    while (block_successor(&shape->graph, &shape->graph.blocks.items[block], way) != successor)
        way++;
    return way;
}
