#include "compiler/optimizer/latency.h"

#include "analysis/correlation/traced_code.h"
#include "compiler/ir/shape.h"
#include "predict/cpus.h"

#include <math.h>

#define UNRELATED (-INFINITY)

enum { MULTIPLY_CYCLES = 3, DIVIDE_CYCLES = 14, LONGEST_CHAIN = 100 };

struct walk {
    const struct choice *choice;
    struct shape shape;
    bool *in_loop; /* By block; NULL outside any loop. */
    struct interner seen;
    ARRAY(double) cycles; /* By what was seen. */
};

static void walk_begin(struct walk *walk, LLVMBasicBlockRef block)
{
    shape_build(&walk->shape, LLVMGetBasicBlockParent(block));
    struct cfg cfg = {0};
    cfg_of_graph(&cfg, &walk->shape.graph);
    uint32_t id = find_pointer(&walk->shape.block_ids, block);
    /* An inner loop's head comes first in this order. */
    for (size_t i = 0; i < cfg.blocks.count && !walk->in_loop; i++) {
        if (!cfg.blocks.items[cfg.postorder[i]].is_loop_head)
            continue;
        bool *body = cfg_loop_body(&cfg, cfg.postorder[i]);
        if (body[id])
            walk->in_loop = body;
        else
            free(body);
    }
    cfg_free(&cfg);
}

static void walk_free(struct walk *walk)
{
    shape_free(&walk->shape);
    interner_free(&walk->seen);
    free(walk->cycles.items);
    free(walk->in_loop);
}

static double latency_of(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
        return cpus[0].caches[0].latency;
    case LLVMMul:
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFCmp:
    case LLVMCall:
        return MULTIPLY_CYCLES;
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
    case LLVMFDiv:
        return DIVIDE_CYCLES;
    case LLVMPHI:
    case LLVMGetElementPtr:
    case LLVMFreeze:
    case LLVMZExt:
    case LLVMTrunc:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
        return 0;
    default:
        return 1;
    }
}

/* From the last turn's results until the value is ready. A phi takes its quickest way. */
static double cycles_until(struct walk *walk, LLVMValueRef value, int depth)
{
    for (size_t i = 0; i < walk->choice->results.count; i++)
        if (value == walk->choice->results.items[i])
            return 0;
    if (!LLVMIsAInstruction(value) || depth > LONGEST_CHAIN ||
        !walk->in_loop[find_pointer(&walk->shape.block_ids, LLVMGetInstructionParent(value))])
        return UNRELATED;
    uint32_t id = intern_pointer(&walk->seen, value);
    if (id < walk->cycles.count)
        return walk->cycles.items[id];
    *array_push(&walk->cycles) = UNRELATED;
    double ready = UNRELATED;
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        double operand = cycles_until(walk, LLVMGetOperand(value, (unsigned)i), depth + 1);
        ready = LLVMIsAPHINode(value) && fmin(ready, operand) > UNRELATED ? fmin(ready, operand)
                                                                          : fmax(ready, operand);
    }
    return walk->cycles.items[id] = ready + latency_of(value);
}

double waiting_cycles(const struct choice *choice)
{
    struct walk walk = {.choice = choice};
    walk_begin(&walk, choice->block);
    double without = 0, with = 0;
    if (walk.in_loop) {
        for (size_t i = 0; i < choice->values.count; i++)
            without = fmax(without, cycles_until(&walk, choice->values.items[i], 0));
        with = cycles_until(&walk, choice->condition, 0);
    }
    walk_free(&walk);
    return fmax(with - without, 0);
}
