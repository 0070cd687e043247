/* The C API can neither copy a block nor repair SSA form. So each value that leaves its block goes
 * through a stack slot, and each phi has a second slot for what comes in, which keeps phis that
 * swap values right. The entry block stays where it is: it has one copy, and comes before all
 * others. */
#include "compiler/optimizer/cloner.h"

#include "compiler/optimizer/weights.h"

struct value_state {
    LLVMValueRef slot, incoming_slot;
    LLVMValueRef current; /* Its clone, or a load of it, in the copy `current_in`. */
    uint32_t current_in;
};

struct cloner {
    const struct shape *shape;
    const struct copy_graph *graph;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    struct interner ids; /* Of the instructions outside the entry block. */
    struct value_state *values;
    LLVMBasicBlockRef *blocks; /* By copy. */
    uint8_t *predictions; /* By block: a bit for each way that one of its copies mostly goes. */
    uint32_t copy;
    bool drops_scopes;
};

const char *obstacle_to_cloning(LLVMValueRef function)
{
    if (has_attribute(function, "optnone") || has_attribute(function, "presplitcoroutine") ||
        has_attribute(function, "naked"))
        return "it is not to be optimised";
    FOR_EACH_BLOCK (block, function) {
        for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use;
             use = LLVMGetNextUse(use))
            if (LLVMIsABlockAddress(LLVMGetUser(use)))
                return "it takes the address of a label";
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMTokenTypeKind)
                return "it has token values";
            if (LLVMIsACallBrInst(instruction) ||
                (is_call(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction))))
                return "it has inline assembly";
            if (is_call(instruction) && (call_has_attribute(instruction, "noduplicate") ||
                                         call_has_attribute(instruction, "convergent")))
                return "it has a call that must not be copied";
        }
    }
    return NULL;
}

static bool leaves_block(LLVMValueRef instruction)
{
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use))
        if (LLVMIsAPHINode(LLVMGetUser(use)) ||
            LLVMGetInstructionParent(LLVMGetUser(use)) != LLVMGetInstructionParent(instruction))
            return true;
    return false;
}

static bool declares_scope(LLVMValueRef instruction)
{
    return LLVMIsAIntrinsicInst(instruction) && strcmp(name_of(LLVMGetCalledValue(instruction)),
                                                       "llvm.experimental.noalias.scope.decl") == 0;
}

static void make_slots(struct cloner *cloner)
{
    LLVMBasicBlockRef entry = shape_block(cloner->shape, 0);
    FOR_EACH_BLOCK (block, cloner->shape->function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (block != entry)
                intern_pointer(&cloner->ids, instruction);
    cloner->values = allocate(interner_count(&cloner->ids), sizeof *cloner->values);
    LLVMPositionBuilderBefore(cloner->builder, LLVMGetFirstInstruction(entry));
    LLVMSetCurrentDebugLocation2(cloner->builder, NULL);
    for (uint32_t id = 0; id < interner_count(&cloner->ids); id++) {
        LLVMValueRef instruction = *(const LLVMValueRef *)interner_key(&cloner->ids, id);
        if (leaves_block(instruction))
            cloner->values[id].slot = LLVMBuildAlloca(cloner->builder, LLVMTypeOf(instruction), "");
        if (LLVMIsAPHINode(instruction))
            cloner->values[id].incoming_slot =
                LLVMBuildAlloca(cloner->builder, LLVMTypeOf(instruction), "");
        cloner->drops_scopes |= declares_scope(instruction);
    }
}

static struct value_state *state_of(const struct cloner *cloner, LLVMValueRef value)
{
    uint32_t id = find_pointer(&cloner->ids, value);
    return id == INTERNER_ABSENT ? NULL : &cloner->values[id];
}

/* Only debug information can ask for a value that has no slot. Giving it one would let -g change
 * the code. */
static LLVMValueRef fetch(const struct cloner *cloner, LLVMValueRef value)
{
    struct value_state *state = state_of(cloner, value);
    if (!state)
        return value;
    if (state->current && state->current_in == cloner->copy)
        return state->current;
    if (!state->slot)
        return LLVMGetPoison(LLVMTypeOf(value));
    state->current_in = cloner->copy;
    return state->current = LLVMBuildLoad2(cloner->builder, LLVMTypeOf(value), state->slot, "");
}

static void define(const struct cloner *cloner, LLVMValueRef original, LLVMValueRef value)
{
    struct value_state *state = state_of(cloner, original);
    if (!state)
        return;
    state->current = value;
    state->current_in = cloner->copy;
    if (state->slot)
        LLVMBuildStore(cloner->builder, value, state->slot);
}

static LLVMValueRef clone_instruction(const struct cloner *cloner, LLVMValueRef original)
{
    LLVMValueRef clone = LLVMInstructionClone(original);
    for (int i = 0; i < LLVMGetNumOperands(clone); i++) {
        LLVMValueRef operand = LLVMGetOperand(clone, i);
        if (LLVMIsAInstruction(operand))
            LLVMSetOperand(clone, i, fetch(cloner, operand));
        else if (LLVMIsAValueAsMetadata(operand))
            LLVMSetOperand(clone, i,
                           LLVMMetadataAsValue(
                               cloner->context,
                               LLVMValueAsMetadata(fetch(cloner, metadata_operand(operand, 0)))));
    }
    /* A scope holds for one pass through its declaration, and copies could be taken for one pass.
     */
    if (cloner->drops_scopes) {
        clear_metadata(clone, "noalias");
        clear_metadata(clone, "alias.scope");
    }
    LLVMInsertIntoBuilder(cloner->builder, clone);
    return clone;
}

static void feed_phis(const struct cloner *cloner, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        LLVMBuildStore(cloner->builder, fetch(cloner, incoming(phi, from)),
                       state_of(cloner, phi)->incoming_slot);
}

static void clone_body(const struct cloner *cloner, LLVMBasicBlockRef block)
{
    LLVMValueRef first = first_insertion_point(block), pad = LLVMGetPreviousInstruction(first);
    if (pad && LLVMIsALandingPadInst(pad))
        define(cloner, pad, clone_instruction(cloner, pad));
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        define(cloner, phi,
               LLVMBuildLoad2(cloner->builder, LLVMTypeOf(phi),
                              state_of(cloner, phi)->incoming_slot, ""));
    for (LLVMValueRef next = first; !LLVMIsATerminatorInst(next);
         next = LLVMGetNextInstruction(next))
        if (!declares_scope(next))
            define(cloner, next, clone_instruction(cloner, next));
}

/* The code generator merges equal ends of blocks, and with them the predictions, but never merges
 * assembly. This is empty. */
static void keep_apart(const struct cloner *cloner)
{
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(cloner->context), NULL, 0, false);
    LLVMValueRef call = LLVMBuildCall2(
        cloner->builder, type,
        LLVMGetInlineAsm(type, "", 0, "", 0, true, false, LLVMInlineAsmDialectATT, false), NULL, 0,
        "");
    LLVMAddCallSiteAttribute(
        call, LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(cloner->context, attribute_kind("nounwind"), 0));
}

/* An invoke's result exists only on its way on, so that gets a block. */
static void clone_exit(const struct cloner *cloner, uint32_t id, bool weighs)
{
    const struct code_graph *code = &cloner->shape->graph;
    const struct code_block *block = &code->blocks.items[id];
    const struct copy_way *ways = copy_ways(cloner->graph, cloner->copy);
    LLVMBasicBlockRef source = shape_block(cloner->shape, id);
    LLVMValueRef original = shape_terminator(cloner->shape, id);
    bool is_invoke = block->kind == BLOCK_INVOKE;
    for (uint32_t way = is_invoke; way < block->successor_count; way++)
        feed_phis(cloner, source, shape_block(cloner->shape, block_successor(code, block, way)));
    if (cloner->predictions[id] == 3)
        keep_apart(cloner);
    LLVMValueRef clone = clone_instruction(cloner, original);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(clone); i++)
        LLVMSetSuccessor(clone, i, cloner->blocks[ways[shape_way(cloner->shape, id, i)].to]);
    if (weighs)
        set_branch_weights(clone, cloner->shape, id, ways);
    if (!is_invoke)
        return;
    LLVMBasicBlockRef onward =
        LLVMAppendBasicBlockInContext(cloner->context, cloner->shape->function, "");
    LLVMMoveBasicBlockAfter(onward, cloner->blocks[cloner->copy]);
    LLVMSetNormalDest(clone, onward);
    LLVMPositionBuilderAtEnd(cloner->builder, onward);
    define(cloner, original, clone);
    feed_phis(cloner, source, LLVMGetNormalDest(original));
    LLVMBuildBr(cloner->builder, cloner->blocks[ways[0].to]);
    if (id == 0)
        LLVMReplaceAllUsesWith(original, clone);
}

static void delete_originals(const struct shape *shape)
{
    size_t count = shape->graph.blocks.count;
    LLVMBasicBlockRef *blocks = allocate(count, sizeof *blocks);
    for (uint32_t id = 1; id < count; id++) {
        blocks[id] = shape_block(shape, id);
        FOR_EACH_INSTRUCTION (instruction, blocks[id])
            if (LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMVoidTypeKind)
                LLVMReplaceAllUsesWith(instruction, LLVMGetPoison(LLVMTypeOf(instruction)));
    }
    LLVMInstructionEraseFromParent(shape_terminator(shape, 0));
    for (uint32_t id = 1; id < count; id++)
        while (LLVMGetLastInstruction(blocks[id]))
            LLVMInstructionEraseFromParent(LLVMGetLastInstruction(blocks[id]));
    for (uint32_t id = 1; id < count; id++)
        LLVMDeleteBasicBlock(blocks[id]);
    free(blocks);
}

/* Each copy stands beside its original, which keeps the order that the optimiser chose. */
static void make_blocks(struct cloner *cloner)
{
    const struct copy_graph *graph = cloner->graph;
    cloner->blocks = allocate(graph->copies.count, sizeof *cloner->blocks);
    cloner->predictions = allocate(graph->cfg->blocks.count, 1);
    cloner->blocks[0] = shape_block(cloner->shape, 0);
    for (uint32_t copy = 1; copy < graph->copies.count; copy++) {
        uint32_t block = graph->copies.items[copy].block;
        const struct copy_way *ways = copy_ways(graph, copy);
        cloner->blocks[copy] =
            LLVMInsertBasicBlockInContext(cloner->context, shape_block(cloner->shape, block), "");
        if (cloner->shape->graph.blocks.items[block].kind == BLOCK_BRANCH)
            cloner->predictions[block] |=
                (ways[0].count > ways[1].count) | (ways[1].count > ways[0].count) << 1;
    }
}

void clone_blocks(const struct shape *shape, const struct copy_graph *graph, bool weighs)
{
    struct cloner cloner = {shape, graph, .context = context_of(shape->function)};
    cloner.builder = LLVMCreateBuilderInContext(cloner.context);
    make_slots(&cloner);
    make_blocks(&cloner);
    for (; cloner.copy < graph->copies.count; cloner.copy++) {
        uint32_t block = graph->copies.items[cloner.copy].block;
        LLVMPositionBuilderAtEnd(cloner.builder, cloner.blocks[cloner.copy]);
        if (block > 0)
            clone_body(&cloner, shape_block(shape, block));
        clone_exit(&cloner, block, weighs);
    }
    delete_originals(shape);
    LLVMDisposeBuilder(cloner.builder);
    interner_free(&cloner.ids);
    free(cloner.values);
    free(cloner.blocks);
    free(cloner.predictions);
}
