#include "compiler/optimizer/latency.h"

#include "analysis/correlation/traced_code.h"
#include "compiler/ir/shape.h"
#include "predict/cpus.h"

#include <math.h>

#define UNRELATED (-INFINITY)

enum { MULTIPLY_CYCLES = 3, DIVIDE_CYCLES = 14, CALL_CYCLES = 20, LONGEST_CHAIN = 100 };

struct walk {
    const struct choice *choice;
    struct shape shape;
    bool *in_loop; /* By block; NULL outside any loop. */
    struct interner seen;
    ARRAY(double) cycles; /* By what was seen. */
    double load_cycles;
    double guards_ready; /* When the sides' loads can start. */
    bool met_link;       /* A load that waits for a result, and may give a pointer or an index. */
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

static double latency_of(const struct walk *walk, LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
        return walk->load_cycles;
    case LLVMMul:
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFCmp:
        return MULTIPLY_CYCLES;
    case LLVMCall:
        return LLVMIsAIntrinsicInst(instruction) ? MULTIPLY_CYCLES : CALL_CYCLES;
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

static bool can_link(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ||
           (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) >= 32);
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
    if (LLVMIsALoadInst(value)) {
        LLVMBasicBlockRef block = LLVMGetInstructionParent(value);
        walk->met_link |= ready > UNRELATED && can_link(LLVMTypeOf(value));
        if (block == walk->choice->sides[0] || block == walk->choice->sides[1])
            ready = fmax(ready, walk->guards_ready);
    }
    return walk->cycles.items[id] = ready + latency_of(walk, value);
}

static double cycles_until_values(struct walk *walk, double guards_ready)
{
    interner_free(&walk->seen);
    walk->seen = (struct interner){0};
    walk->cycles.count = 0;
    walk->guards_ready = guards_ready;
    double cycles = 0;
    for (size_t i = 0; i < walk->choice->values.count; i++)
        cycles = fmax(cycles, cycles_until(walk, walk->choice->values.items[i], 0));
    return cycles;
}

double waiting_cycles(const struct choice *choice)
{
    struct walk walk = {.choice = choice, .load_cycles = cpus[0].caches[0].latency};
    walk_begin(&walk, choice->block);
    double without = 0, with = 0;
    if (walk.in_loop) {
        without = cycles_until_values(&walk, UNRELATED);
        /* The loop follows links, so its loads may well miss. */
        if (walk.met_link) {
            walk.load_cycles = cpus[0].caches[CACHE_LEVELS - 1].latency;
            without = cycles_until_values(&walk, UNRELATED);
        }
        with = cycles_until(&walk, choice->condition, 0);
        if (choice->sides[0] || choice->sides[1])
            with = fmax(with, cycles_until_values(&walk, with + 1));
    }
    walk_free(&walk);
    return fmax(with - without, 0);
}
