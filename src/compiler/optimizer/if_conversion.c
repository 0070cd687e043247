#include "compiler/optimizer/if_conversion.h"

#include "compiler/optimizer/forms.h"
#include "compiler/optimizer/hammock_copy.h"
#include "compiler/optimizer/passes.h"
#include "compiler/optimizer/unpredictable.h"

#include <math.h>

enum { MOST_NESTING = 4 };

/* A branch, and a second in one of its successors, that share a destination: `a && b`, `a || b`. */
struct pair {
    LLVMValueRef second;
    unsigned way, second_way; /* Those that do not lead to it. */
    LLVMBasicBlockRef shared;
    int work;
};

/* Jump threading leaves several branches with the same sides. This one gets copies of them. */
static void take_own_sides(LLVMBuilderRef builder, struct hammock *hammock)
{
    LLVMValueRef branch = hammock->branch;
    bool shares = false;
    for (unsigned way = 0; way < 2; way++) {
        LLVMBasicBlockRef side = LLVMGetSuccessor(branch, way);
        shares |= side != hammock->join && !is_private_side(side);
    }
    if (!shares)
        return;
    LLVMBasicBlockRef head = split_block_before(branch);
    *hammock = copy_hammock(builder, branch);
    LLVMPositionBuilderAtEnd(builder, head);
    LLVMBuildCondBr(builder, LLVMConstInt(LLVMInt1TypeInContext(context_of(branch)), 1, false),
                    LLVMGetInstructionParent(hammock->branch), LLVMGetInstructionParent(branch));
    forget_misses(branch);
}

static bool convert_hammock(const struct guide *guide, struct speculator *speculator,
                            LLVMValueRef terminator)
{
    struct hammock hammock;
    if (branch_form(guide, terminator, &hammock) != FORM_BRANCHLESS)
        return false;
    take_own_sides(speculator->builder, &hammock);
    flatten_hammock(speculator, &hammock);
    return true;
}

static bool find_pair(LLVMValueRef branch, unsigned way, struct pair *pair)
{
    LLVMBasicBlockRef side = LLVMGetSuccessor(branch, way);
    *pair = (struct pair){LLVMGetBasicBlockTerminator(side), way,
                          .shared = LLVMGetSuccessor(branch, !way), .work = speculation_work(side)};
    if (pair->work == CANNOT_SPECULATE || !is_private_side(side) ||
        !LLVMIsConditional(pair->second))
        return false;
    pair->second_way = LLVMGetSuccessor(pair->second, 0) == pair->shared;
    if (LLVMGetSuccessor(pair->second, !pair->second_way) != pair->shared ||
        LLVMGetSuccessor(pair->second, pair->second_way) == pair->shared)
        return false;
    pair->work += 1 + merging_work(pair->shared, side, LLVMGetInstructionParent(branch));
    return true;
}

/* One branch on both conditions misses no more than guessing its bias would, or not at all if it
 * can then be removed. */
static bool convert_pair(const struct guide *guide, struct speculator *speculator,
                         LLVMValueRef branch, unsigned way)
{
    struct pair pair;
    if (!is_unpredictable(branch) || !find_pair(branch, way, &pair))
        return false;
    double reached = way_share(branch, way),
           passed = reached * way_share(pair.second, pair.second_way);
    double before = odds_of(branch).miss_rate + reached * odds_of(pair.second).miss_rate;
    double after = fmin(before, fmin(passed, 1 - passed));
    LLVMBasicBlockRef body = LLVMGetSuccessor(pair.second, pair.second_way);
    bool can_vanish = end_of_side(body) == pair.shared && is_random_rate(after) &&
                      misses_pay_for(guide, before, pair.work + speculation_work(body));
    if (!can_vanish && !misses_pay_for(guide, before - after, pair.work))
        return false;

    LLVMBasicBlockRef from[2];
    from[way] = LLVMGetSuccessor(branch, way);
    from[!way] = LLVMGetInstructionParent(branch);
    speculate(speculator, branch, way);
    merge_ways(speculator, branch, pair.shared, from[0], from[1]);
    /* The second condition may be poison where it was not to be tested. LLVM would split a branch
     * on a plain `and` again, but for the mark. */
    LLVMPositionBuilderBefore(speculator->builder, branch);
    LLVMValueRef second = LLVMBuildFreeze(speculator->builder, LLVMGetCondition(pair.second), "");
    LLVMValueRef to_shared = LLVMConstInt(LLVMTypeOf(second), pair.second_way, false);
    LLVMSetCondition(pair.second, select_by(speculator, branch, way, second, to_shared));
    set_odds(pair.second, pair.second_way ? 1 - passed : passed, after);
    go_always(branch, way);
    return true;
}

static uint32_t convert_function(const struct guide *guide, LLVMValueRef function)
{
    struct speculator speculator = {.builder = LLVMCreateBuilderInContext(context_of(function))};
    uint32_t count = 0;
    FOR_EACH_BLOCK (block, function) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        count += convert_hammock(guide, &speculator, branch) ||
                 convert_pair(guide, &speculator, branch, 0) ||
                 convert_pair(guide, &speculator, branch, 1);
    }
    LLVMDisposeBuilder(speculator.builder);
    return count;
}

/* Each round joins the blocks of one level, so that the branch around them can be next. */
void convert_to_selects(const struct guide *guide)
{
    uint32_t *counts = allocate(guide->functions.count, sizeof *counts);
    value_list changed = {0};
    for (int round = 0; round < MOST_NESTING && (round == 0 || changed.count > 0); round++) {
        changed.count = 0;
        for (size_t i = 0; i < guide->functions.count; i++) {
            LLVMValueRef function = guide->functions.items[i].function;
            uint32_t count =
                has_attribute(function, "optnone") ? 0 : convert_function(guide, function);
            if (count > 0)
                *array_push(&changed) = function;
            counts[i] += count;
        }
        run_llvm_passes(guide->module, "function(simplifycfg<no-keep-loops>)", &changed);
    }
    for (size_t i = 0; i < guide->functions.count; i++)
        if (counts[i] > 0)
            remark(guide, guide->functions.items[i].function, "removed random branches: %u",
                   counts[i]);
    free(changed.items);
    free(counts);
}
