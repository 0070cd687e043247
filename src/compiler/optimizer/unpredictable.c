#include "compiler/optimizer/unpredictable.h"

#include "analysis/correlation/steadiness.h"

#include <math.h>

#define MARK "unpredictable"
#define ODDS "bough.odds"

/* A miss costs some 20 cycles, and a conditional move adds two or three to every execution. */
#define LEAST_MISS_RATE 0.15

enum { LEAST_EXECUTIONS = 500, WHOLE = 1 << 20 };
enum { ODDS_MISSED, ODDS_TRUE, ODDS_STEADY, ODDS_STEADY_MISSED, ODDS_FIELDS };

static uint32_t parts_of(double share)
{
    return (uint32_t)lround(share * WHOLE);
}

bool is_random_rate(double miss_rate)
{
    return miss_rate >= LEAST_MISS_RATE;
}

static double share_of(uint64_t part, uint64_t whole)
{
    return fmin((double)part / (double)MAX(whole, 1), 1);
}

/* Each call finds a decision's steadiness anew, which takes too long if it seldom repeats it. */
static void note_odds(const struct guide *guide, LLVMValueRef instruction,
                      const struct decision *decision)
{
    uint64_t entries = guide->profile.functions.items[decision->function].entries;
    bool repeats = guide->settings->force || decision->executed / MAX(entries, 1) >= STEADY_STINT;
    const uint32_t parts[] = {
        [ODDS_MISSED] = parts_of(share_of(decision->mispredicts, decision->executed)),
        [ODDS_TRUE] = parts_of(share_of(decision->taken, decision->executed)),
        [ODDS_STEADY] = repeats ? parts_of(share_of(decision->steady, decision->executed)) : 0,
        [ODDS_STEADY_MISSED] = parts_of(share_of(decision->steady_mispredicts, decision->steady))};
    set_numbers(instruction, ODDS, NULL, parts, ODDS_FIELDS);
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
        bool is_hot = decision->executed >= LEAST_EXECUTIONS;
        if (is_hot || guide->settings->force || LLVMIsABranchInst(instruction))
            note_odds(guide, instruction, decision);
        bool is_random =
            is_hot && is_random_rate(share_of(decision->mispredicts, decision->executed));
        if (!(guide->settings->force ? decision->mispredicts > 0 : is_random))
            continue;
        set_numbers(instruction, MARK, NULL, NULL, 0);
        ++*(LLVMIsASelectInst(instruction) ? &guided->random_selects : &guided->random_branches);
    }
}

void drop_odds(LLVMModuleRef module)
{
    FOR_EACH_FUNCTION (function, module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                clear_metadata(instruction, ODDS);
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

struct odds odds_of(LLVMValueRef decision)
{
    uint32_t parts[ODDS_FIELDS] = {parts_of(is_unpredictable(decision) ? LEAST_MISS_RATE : 0)};
    struct odds odds = {.is_known = get_numbers(decision, ODDS, parts, ODDS_FIELDS)};
    odds.true_share = (double)parts[ODDS_TRUE] / WHOLE;
    odds.miss_rate = (double)parts[ODDS_MISSED] / WHOLE;
    odds.steady_share = (double)parts[ODDS_STEADY] / WHOLE;
    odds.steady_miss_rate = (double)parts[ODDS_STEADY_MISSED] / WHOLE;
    if (LLVMIsABranchInst(decision)) {
        /* A copy of a branch may be more biased than the whole was. It misses at most twice for
         * each turn against its bias. */
        odds.true_share = way_share(decision, 0);
        odds.miss_rate = fmin(odds.miss_rate, 2 * fmin(odds.true_share, 1 - odds.true_share));
    }
    return odds;
}

void set_share(LLVMValueRef branch, double true_share)
{
    set_numbers(branch, "prof", "branch_weights",
                (uint32_t[]){1 + parts_of(true_share), 1 + parts_of(1 - true_share)}, 2);
}

void set_odds(LLVMValueRef branch, double true_share, double miss_rate)
{
    set_share(branch, true_share);
    set_numbers(branch, ODDS, NULL, (uint32_t[]){parts_of(miss_rate)}, 1);
    set_numbers(branch, MARK, NULL, NULL, 0);
}

void forget_misses(LLVMValueRef decision)
{
    clear_metadata(decision, MARK);
    clear_metadata(decision, ODDS);
}
