/* A function's graph and slots, tied to its IR. Instrumenting and optimising both start here, so
 * they agree on every slot as long as the hash does. */
#ifndef BOUGH_COMPILER_IR_SHAPE_H
#define BOUGH_COMPILER_IR_SHAPE_H

#include "compiler/ir/ir.h"
#include "trace/code_graph.h"

struct shape {
    LLVMValueRef function;
    struct code_graph graph;
    struct interner block_ids;
    value_list slots; /* NULL for the jumps that a machine would add after a terminator. */
};

void shape_build(struct shape *shape, LLVMValueRef function);
void shape_free(struct shape *shape);

static inline LLVMValueRef shape_terminator(const struct shape *shape, uint32_t block)
{
    return shape->slots.items[shape->graph.blocks.items[block].last_slot];
}

static inline LLVMBasicBlockRef shape_block(const struct shape *shape, uint32_t block)
{
    return LLVMGetInstructionParent(shape_terminator(shape, block));
}

/* Which way of a block its terminator's successor number `index` is. */
uint32_t shape_way(const struct shape *shape, uint32_t block, unsigned index);

/* Whether a call's function is small, certain to be the one that runs, and fit to be inlined. */
bool is_inlinable(LLVMValueRef call);

#endif
