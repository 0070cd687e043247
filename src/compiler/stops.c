/* This is Ball and Larus's numbering run forwards: the increments lie on the edges into a join,
 * where a phi picks among them. So no edge is split, and a branch itself costs nothing. */
#include "compiler/stops.h"

#include "compiler/accesses.h"
#include "compiler/label.h"

#include <bough/trace.h>

/* More paths mean fewer stops, but more kinds of word for the runtime to keep in its caches. */
enum { MOST_PATHS_AT_JOIN = 256 };

/* A place in the code: the last node before it, and which path led to that node. */
struct progress {
    uint32_t node, depth;
    LLVMValueRef path;
};

struct way_in {
    uint32_t block, way;
    uint32_t edges; /* Cases of a switch may share a way, but each needs its operand in a phi. */
};

struct block_state {
    ARRAY(struct way_in) ways_in;
    bool is_reachable, is_done;
    uint32_t top_node;
    LLVMValueRef phi;
    struct progress end;
    uint32_t site, second_site;
};

struct numbering {
    struct instrumenter *instrumenter;
    struct tables *tables;
    const struct shape *shape;
    LLVMContextRef context;
    struct block_state *blocks;
    ARRAY(uint32_t) postorder;
};

void call_runtime(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *arguments,
                  unsigned count)
{
    LLVMValueRef call =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
}

static void survey(struct numbering *numbering)
{
    const struct shape *shape = numbering->shape;
    const struct code_graph *graph = &shape->graph;
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        const struct code_block *block = &graph->blocks.items[id];
        for (uint32_t way = 0; way < block->successor_count; way++)
            *array_push(&numbering->blocks[block_successor(graph, block, way)].ways_in) =
                (struct way_in){id, way, 0};
        LLVMValueRef terminator = shape_terminator(shape, id);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
            struct block_state *to =
                &numbering
                     ->blocks[find_pointer(&shape->block_ids, LLVMGetSuccessor(terminator, i))];
            to->ways_in.items[to->ways_in.count - 1].edges++;
        }
    }

    ARRAY(struct way_in) stack = {0};
    array_extend(&stack, 1);
    numbering->blocks[0].is_reachable = true;
    while (stack.count > 0) {
        struct way_in *top = &stack.items[stack.count - 1];
        const struct code_block *block = &graph->blocks.items[top->block];
        if (top->way == block->successor_count) {
            *array_push(&numbering->postorder) = top->block;
            stack.count--;
            continue;
        }
        uint32_t next = block_successor(graph, block, top->way++);
        if (!numbering->blocks[next].is_reachable)
            *array_push(&stack) = (struct way_in){.block = next};
        numbering->blocks[next].is_reachable = true;
    }
    free(stack.items);
}

static uint32_t paths_at(const struct numbering *numbering, struct progress at)
{
    const struct unit_node *node = &numbering->tables->nodes.items[at.node];
    return node->kind == NODE_JOIN ? node->path_count : 1;
}

static struct progress fresh_start(const struct numbering *numbering, uint32_t node)
{
    return (struct progress){node, 0, constant_32(numbering->context, 0)};
}

static LLVMValueRef add_before(const struct numbering *numbering, LLVMValueRef place,
                               LLVMValueRef path, uint32_t amount)
{
    LLVMBuilderRef builder = numbering->instrumenter->builder;
    LLVMPositionBuilderBefore(builder, place);
    return amount ? LLVMBuildAdd(builder, path, constant_32(numbering->context, amount), "") : path;
}

static void report(const struct numbering *numbering, LLVMValueRef word)
{
    const struct instrumenter *instrumenter = numbering->instrumenter;
    call_runtime(instrumenter->builder, instrumenter->report_path,
                 (LLVMValueRef[]){instrumenter->unit, word}, 2);
}

static struct unit_arc plain_arc(uint32_t from)
{
    return (struct unit_arc){.from = from, .site = UNIT_NONE, .jump = UNIT_NONE};
}

static uint32_t add_site(const struct numbering *numbering, LLVMValueRef instruction, uint32_t slot,
                         enum bough_kind kind, unsigned flags, uint32_t target)
{
    bool decides = kind == BOUGH_JUMP && flags;
    return tables_add_site(numbering->tables, instruction,
                           (struct unit_site){slot, target,
                                              decides ? label_of(instruction) : UNIT_NONE,
                                              .kind = kind, .flags = (uint16_t)flags});
}

/* Stops before the instruction in `slot`. */
static struct progress stop(const struct numbering *numbering, struct progress at,
                            enum node_kind kind, uint32_t slot)
{
    LLVMValueRef instruction = numbering->shape->slots.items[slot];
    uint32_t site = UNIT_NONE;
    if (kind != NODE_CUT) {
        bool is_direct = kind == NODE_CALL && is_call(instruction) && direct_callee(instruction);
        site = add_site(numbering, instruction, slot, kind == NODE_CALL ? BOUGH_CALL : BOUGH_RETURN,
                        is_direct ? 0 : BOUGH_INDIRECT, UNIT_NONE);
    }
    uint32_t node = tables_add_node(numbering->tables, kind, slot, site);
    tables_add_arc(numbering->tables, node, plain_arc(at.node));
    report(numbering,
           add_before(numbering, instruction, at.path, tables_add_words(numbering->tables, node)));
    return fresh_start(numbering, node);
}

static struct progress pass_select(const struct numbering *numbering, struct progress at,
                                   uint32_t slot)
{
    if (2 * paths_at(numbering, at) > MOST_PATHS_AT_JOIN || at.depth + 1 >= MAX_PATH_ARCS)
        at = stop(numbering, at, NODE_CUT, slot);
    LLVMValueRef select = numbering->shape->slots.items[slot];
    struct unit_arc arc = plain_arc(at.node);
    arc.site = add_site(numbering, select, slot, BOUGH_JUMP, BOUGH_CONDITIONAL, slot + 1);
    uint32_t node = tables_add_node(numbering->tables, NODE_JOIN, slot + 1, UNIT_NONE);
    tables_add_arc(numbering->tables, node, arc);
    arc.way = 1;
    LLVMValueRef otherwise =
        add_before(numbering, select, at.path, tables_add_arc(numbering->tables, node, arc));
    LLVMBuilderRef builder = numbering->instrumenter->builder;
    LLVMValueRef condition = LLVMBuildFreeze(builder, LLVMGetOperand(select, 0), "");
    at = (struct progress){node, at.depth + 1,
                           LLVMBuildSelect(builder, condition, at.path, otherwise, "")};
    return numbering->instrumenter->settings->immediate ? stop(numbering, at, NODE_CUT, slot + 1)
                                                        : at;
}

static bool leaves_function(LLVMValueRef instruction)
{
    if (!LLVMIsACallInst(instruction))
        return LLVMIsAInvokeInst(instruction) || LLVMIsAResumeInst(instruction);
    return !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) &&
           (!LLVMIsAIntrinsicInst(instruction) || call_has_attribute(instruction, "noreturn"));
}

static struct progress pass_body(const struct numbering *numbering, const struct code_block *block,
                                 struct progress at)
{
    const struct instrumenter *instrumenter = numbering->instrumenter;
    for (uint32_t slot = block->slot; slot <= block->last_slot; slot++) {
        LLVMValueRef instruction = numbering->shape->slots.items[slot];
        if (LLVMIsAReturnInst(instruction) || is_must_tail_call(instruction))
            return stop(numbering, at, NODE_RETURN, slot);
        if (leaves_function(instruction)) {
            at = stop(numbering, at, NODE_CALL, slot);
        } else if (is_conditional_move(instruction) && label_of(instruction) != UNIT_NONE) {
            at = pass_select(numbering, at, slot);
        } else if (instrumenter->settings->memory && accesses_memory(instruction)) {
            enum node_kind last = numbering->tables->nodes.items[at.node].kind;
            if (last != NODE_CUT)
                at = stop(numbering, at, NODE_CUT, slot);
            report_accesses(instrumenter, instruction);
        }
    }
    return at;
}

/* The sites of a block's terminator. A branch without a label passes for an indirect jump. */
static void add_exit_sites(const struct numbering *numbering, uint32_t id)
{
    const struct code_graph *graph = &numbering->shape->graph;
    const struct code_block *block = &graph->blocks.items[id];
    struct block_state *state = &numbering->blocks[id];
    LLVMValueRef last = shape_terminator(numbering->shape, id);
    uint32_t slot = block->last_slot, targets[2] = {0};
    for (uint32_t way = 0; way < MIN(block->successor_count, 2); way++)
        targets[way] = graph->blocks.items[block_successor(graph, block, way)].slot;
    state->site = state->second_site = UNIT_NONE;
    if (block->kind == BLOCK_INVOKE) {
        state->site = add_site(numbering, last, slot + 1, BOUGH_JUMP, 0, targets[0]);
        state->second_site = add_site(numbering, last, slot + 2, BOUGH_JUMP, 0, targets[1]);
    } else if (block->kind == BLOCK_BRANCH && label_of(last) != UNIT_NONE) {
        state->site = add_site(numbering, last, slot, BOUGH_JUMP, BOUGH_CONDITIONAL, targets[0]);
        if (targets[1] != slot + 1)
            state->second_site = add_site(numbering, last, slot + 1, BOUGH_JUMP, 0, targets[1]);
    } else if (block_decides(block)) {
        state->site = add_site(numbering, last, slot, BOUGH_JUMP, BOUGH_INDIRECT, UNIT_NONE);
    } else if (block->kind == BLOCK_JUMP && targets[0] != slot + 1) {
        state->site = add_site(numbering, last, slot, BOUGH_JUMP, 0, targets[0]);
    }
}

/* Adds the arcs into a block, all of whose predecessors are done, and fills its phi. */
static void join_ways(const struct numbering *numbering, struct block_state *state)
{
    for (size_t i = 0; i < state->ways_in.count; i++) {
        struct way_in in = state->ways_in.items[i];
        const struct block_state *from = &numbering->blocks[in.block];
        LLVMValueRef path = constant_32(numbering->context, 0);
        if (from->is_reachable) {
            struct unit_arc arc = {from->end.node, 0, from->site, in.way, UNIT_NONE};
            bool is_invoke = numbering->shape->graph.blocks.items[in.block].kind == BLOCK_INVOKE;
            if (in.way == 1)
                *(is_invoke ? &arc.site : &arc.jump) = from->second_site;
            path =
                add_before(numbering, shape_terminator(numbering->shape, in.block), from->end.path,
                           tables_add_arc(numbering->tables, state->top_node, arc));
        }
        LLVMBasicBlockRef source = shape_block(numbering->shape, in.block);
        for (uint32_t k = 0; state->phi && k < in.edges; k++)
            LLVMAddIncoming(state->phi, &path, &source, 1);
    }
}

static struct progress enter_block(const struct numbering *numbering, uint32_t id)
{
    struct block_state *state = &numbering->blocks[id];
    uint64_t paths = 0;
    uint32_t depth = 0;
    bool cuts = false;
    for (size_t i = 0; i < state->ways_in.count; i++) {
        uint32_t source = state->ways_in.items[i].block;
        const struct block_state *from = &numbering->blocks[source];
        cuts |= from->is_reachable && !from->is_done; /* A loop. */
        cuts |= numbering->instrumenter->settings->immediate &&
                block_decides(&numbering->shape->graph.blocks.items[source]);
        paths += from->is_done ? paths_at(numbering, from->end) : 0;
        depth = MAX(depth, from->end.depth + 1);
    }
    cuts |= paths > MOST_PATHS_AT_JOIN || depth >= MAX_PATH_ARCS;
    state->top_node = tables_add_node(numbering->tables, cuts ? NODE_CUT : NODE_JOIN,
                                      numbering->shape->graph.blocks.items[id].slot, UNIT_NONE);
    if (cuts || state->ways_in.count > 1) {
        LLVMBuilderRef builder = numbering->instrumenter->builder;
        LLVMBasicBlockRef block = shape_block(numbering->shape, id);
        LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(block));
        state->phi = LLVMBuildPhi(builder, LLVMInt32TypeInContext(numbering->context), "");
    }
    if (cuts)
        return fresh_start(numbering, state->top_node);
    join_ways(numbering, state);
    return (struct progress){
        state->top_node, depth,
        state->phi ? state->phi : numbering->blocks[state->ways_in.items[0].block].end.path};
}

/* Left until all blocks are done, since a loop's head comes before some of its predecessors. */
static void finish_cut(const struct numbering *numbering, uint32_t id)
{
    struct block_state *state = &numbering->blocks[id];
    join_ways(numbering, state);
    report(numbering,
           add_before(numbering, first_insertion_point(shape_block(numbering->shape, id)),
                      state->phi, tables_add_words(numbering->tables, state->top_node)));
}

void insert_stops(struct instrumenter *instrumenter, const struct shape *shape)
{
    struct tables *tables = &instrumenter->tables;
    size_t block_count = shape->graph.blocks.count;
    struct numbering numbering = {instrumenter, tables, shape, context_of(shape->function),
                                  .blocks = allocate(block_count, sizeof *numbering.blocks)};
    tables_add_function(tables, shape);
    survey(&numbering);
    for (size_t i = numbering.postorder.count; i-- > 0;) {
        uint32_t id = numbering.postorder.items[i];
        struct block_state *state = &numbering.blocks[id];
        struct progress at;
        if (id == 0) {
            state->top_node = tables_add_node(tables, NODE_ENTRY, 0, UNIT_NONE);
            at = fresh_start(&numbering, state->top_node);
            if (instrumenter->settings->immediate)
                at = stop(&numbering, at, NODE_CUT, 0);
        } else {
            at = enter_block(&numbering, id);
        }
        state->end = pass_body(&numbering, &shape->graph.blocks.items[id], at);
        add_exit_sites(&numbering, id);
        state->is_done = true;
    }
    for (uint32_t id = 0; id < block_count; id++) {
        struct block_state *state = &numbering.blocks[id];
        if (state->is_reachable && tables->nodes.items[state->top_node].kind == NODE_CUT)
            finish_cut(&numbering, id);
        free(state->ways_in.items);
    }
    free(numbering.blocks);
    free(numbering.postorder.items);
}
