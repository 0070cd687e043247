/* The C API cannot take an entry from a phi. So a branch is only made idle, with empty sides and
 * the same values on both, and LLVM's simplifycfg then removes it. */
#include "compiler/optimizer/if_conversion.h"

#include "compiler/optimizer/passes.h"
#include "compiler/optimizer/speculation.h"
#include "compiler/optimizer/unpredictable.h"
#include "predict/cpus.h"

#include <math.h>

/* What follows must wait for the condition, and for a conditional move. */
#define WAITING_CYCLES 1.5

enum { MOST_NESTING = 4 };

/* A branch whose two ways meet again. */
struct hammock {
    LLVMBasicBlockRef join;
    LLVMBasicBlockRef from[2]; /* By way: its side, or the branch's own block if it has none. */
    int work;
};

/* A branch, and a second in one of its successors, that share a destination: `a && b`, `a || b`. */
struct pair {
    LLVMValueRef second;
    unsigned way, second_way; /* Those that do not lead to it. */
    LLVMBasicBlockRef shared;
    int work;
};

static bool pays(const struct guide *guide, double saved_misses, int work)
{
    const struct cpu *cpu = &cpus[0];
    return guide->settings->force ||
           saved_misses * cpu->penalty > WAITING_CYCLES + (double)work / cpu->units.integer;
}

static unsigned incoming_index(LLVMValueRef phi, LLVMBasicBlockRef block)
{
    unsigned index = 0;
    while (LLVMGetIncomingBlock(phi, index) != block)
        index++;
    return index;
}

static LLVMValueRef incoming(LLVMValueRef phi, LLVMBasicBlockRef block)
{
    return LLVMGetIncomingValue(phi, incoming_index(phi, block));
}

/* The selects that would make two ways into a block alike. */
static int merging_work(LLVMBasicBlockRef join, LLVMBasicBlockRef first, LLVMBasicBlockRef second)
{
    enum { FLOAT_SELECT_WORK = 4 };
    int work = 0;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(join); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(phi));
        if (incoming(phi, first) != incoming(phi, second))
            work +=
                kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind ? 1 : FLOAT_SELECT_WORK;
    }
    return work;
}

/* `chosen` is where the branch's way 0 enters from. */
static void merge_ways(const struct speculator *speculator, LLVMValueRef branch,
                       LLVMBasicBlockRef join, LLVMBasicBlockRef chosen, LLVMBasicBlockRef other)
{
    for (LLVMValueRef phi = LLVMGetFirstInstruction(join); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        LLVMValueRef value =
            select_by(speculator, branch, 0, incoming(phi, chosen), incoming(phi, other));
        LLVMSetOperand(phi, incoming_index(phi, chosen), value);
        LLVMSetOperand(phi, incoming_index(phi, other), value);
    }
}

/* Where a side that can be speculated jumps to, or NULL. */
static LLVMBasicBlockRef end_of_side(LLVMBasicBlockRef side)
{
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(side);
    return speculation_work(side) == CANNOT_SPECULATE || LLVMIsConditional(jump)
               ? NULL
               : LLVMGetSuccessor(jump, 0);
}

static bool find_hammock(LLVMValueRef branch, struct hammock *hammock)
{
    LLVMBasicBlockRef sides[] = {LLVMGetSuccessor(branch, 0), LLVMGetSuccessor(branch, 1)};
    LLVMBasicBlockRef ends[] = {end_of_side(sides[0]), end_of_side(sides[1])};
    *hammock = (struct hammock){.join = ends[0] == sides[1] || ends[0] == ends[1] ? ends[0]
                                        : ends[1] == sides[0]                     ? ends[1]
                                                                                  : NULL};
    if (!hammock->join)
        return false;
    for (unsigned way = 0; way < 2; way++) {
        bool has_side = sides[way] != hammock->join;
        hammock->from[way] = has_side ? sides[way] : LLVMGetInstructionParent(branch);
        hammock->work += has_side ? speculation_work(sides[way]) : 0;
    }
    hammock->work += merging_work(hammock->join, hammock->from[0], hammock->from[1]);
    return true;
}

static bool hammock_pays(const struct guide *guide, LLVMValueRef terminator,
                         struct hammock *hammock)
{
    return is_unpredictable(terminator) && find_hammock(terminator, hammock) &&
           pays(guide, miss_rate(terminator), hammock->work);
}

bool may_become_select(const struct guide *guide, LLVMValueRef terminator)
{
    return hammock_pays(guide, terminator, &(struct hammock){0});
}

static void go_always(LLVMValueRef branch, unsigned way)
{
    LLVMSetCondition(branch,
                     LLVMConstInt(LLVMInt1TypeInContext(context_of(branch)), way == 0, false));
    forget_misses(branch);
}

static bool convert_hammock(const struct guide *guide, struct speculator *speculator,
                            LLVMValueRef branch)
{
    struct hammock hammock;
    if (!hammock_pays(guide, branch, &hammock))
        return false;
    for (unsigned way = 0; way < 2; way++)
        if (LLVMGetSuccessor(branch, way) != hammock.join)
            speculate(speculator, branch, way);
    merge_ways(speculator, branch, hammock.join, hammock.from[0], hammock.from[1]);
    /* A loop's metadata is on its jumps back, and the one that stays must have it. */
    go_always(branch, LLVMGetSuccessor(branch, 0) == hammock.join);
    return true;
}

static bool find_pair(LLVMValueRef branch, unsigned way, struct pair *pair)
{
    LLVMBasicBlockRef side = LLVMGetSuccessor(branch, way);
    *pair = (struct pair){LLVMGetBasicBlockTerminator(side), way,
                          .shared = LLVMGetSuccessor(branch, !way), .work = speculation_work(side)};
    if (pair->work == CANNOT_SPECULATE || !LLVMIsConditional(pair->second))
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
    double before = miss_rate(branch) + reached * miss_rate(pair.second);
    double after = fmin(before, fmin(passed, 1 - passed));
    LLVMBasicBlockRef body = LLVMGetSuccessor(pair.second, pair.second_way);
    bool can_vanish = end_of_side(body) == pair.shared && is_random_rate(after) &&
                      pays(guide, before, pair.work + speculation_work(body));
    if (!can_vanish && !pays(guide, before - after, pair.work))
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
    drop_miss_rates(guide->module);
    free(changed.items);
    free(counts);
}
