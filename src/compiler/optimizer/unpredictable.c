#include "compiler/optimizer/unpredictable.h"

#include <math.h>

#define MARK "unpredictable"
#define RATE "bough.miss_rate"

/* A miss costs some 20 cycles, and a conditional move adds two or three to every execution. */
#define LEAST_MISS_RATE 0.15

enum { LEAST_EXECUTIONS = 500, WHOLE = 1 << 20 };

static uint32_t parts_of(double share)
{
    return (uint32_t)lround(share * WHOLE);
}

bool is_random_rate(double miss_rate)
{
    return miss_rate >= LEAST_MISS_RATE;
}

void mark_unpredictable(const struct guide *guide, struct guided_function *guided)
{
    const id_list *ids = &guide->decisions[guided->id];
    for (size_t i = 0; i < ids->count; i++) {
        const struct decision *decision = &guide->profile.decisions.items[ids->items[i]];
        LLVMValueRef instruction = decision->slot < guided->shape.slots.count
                                       ? guided->shape.slots.items[decision->slot]
                                       : NULL;
        if (!instruction || !(LLVMIsABranchInst(instruction) || LLVMIsASelectInst(instruction)))
            continue;
        double rate = fmin((double)decision->mispredicts / (double)MAX(decision->executed, 1), 1);
        if (LLVMIsABranchInst(instruction))
            set_numbers(instruction, RATE, NULL, (uint32_t[]){parts_of(rate)}, 1);
        bool is_random = decision->executed >= LEAST_EXECUTIONS && is_random_rate(rate);
        if (!(guide->settings->force ? decision->mispredicts > 0 : is_random))
            continue;
        set_numbers(instruction, MARK, NULL, NULL, 0);
        ++*(LLVMIsASelectInst(instruction) ? &guided->random_selects : &guided->random_branches);
    }
}

void drop_miss_rates(LLVMModuleRef module)
{
    FOR_EACH_FUNCTION (function, module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                clear_metadata(instruction, RATE);
}

bool is_unpredictable(LLVMValueRef terminator)
{
    return LLVMIsABranchInst(terminator) && LLVMIsConditional(terminator) &&
           get_numbers(terminator, MARK, NULL, 0);
}

double way_share(LLVMValueRef branch, unsigned way)
{
    LLVMValueRef node = LLVMGetMetadata(branch, metadata_kind(context_of(branch), "prof"));
    double weights[2] = {1, 1};
    /* They come last, after one or two strings. */
    for (unsigned i = 0; node && LLVMGetMDNodeNumOperands(node) > 2 && i < 2; i++) {
        LLVMValueRef weight = metadata_operand(node, LLVMGetMDNodeNumOperands(node) - 2 + i);
        weights[i] +=
            weight && LLVMIsAConstantInt(weight) ? (double)LLVMConstIntGetZExtValue(weight) : 0;
    }
    return weights[way] / (weights[0] + weights[1]);
}

/* A copy of a branch may be more biased than the whole was. It misses at most twice for each turn
 * against its bias. */
double miss_rate(LLVMValueRef branch)
{
    uint32_t parts = parts_of(is_unpredictable(branch) ? LEAST_MISS_RATE : 0);
    get_numbers(branch, RATE, &parts, 1);
    return fmin((double)parts / WHOLE, 2 * fmin(way_share(branch, 0), way_share(branch, 1)));
}

void set_odds(LLVMValueRef branch, double true_share, double miss_rate)
{
    set_numbers(branch, "prof", "branch_weights",
                (uint32_t[]){1 + parts_of(true_share), 1 + parts_of(1 - true_share)}, 2);
    set_numbers(branch, RATE, NULL, (uint32_t[]){parts_of(miss_rate)}, 1);
    set_numbers(branch, MARK, NULL, NULL, 0);
}

void forget_misses(LLVMValueRef branch)
{
    clear_metadata(branch, MARK);
    clear_metadata(branch, RATE);
}
