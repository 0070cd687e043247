#include "compiler/optimizer/forms.h"

#include "compiler/optimizer/latency.h"
#include "compiler/optimizer/unpredictable.h"
#include "predict/cpus.h"

#include <math.h>

/* What follows must wait for the condition, and for a conditional move. */
#define WAITING_CYCLES 1.5
/* With both forms: for counting a stint down, and for keeping the history. */
#define STINT_CYCLES 0.5
#define HISTORY_CYCLES 1.5
/* The prices are rough, so adding a branch must save this much. */
#define LEAST_SAVING 1.0

struct prices {
    double branch, branchless, both;
};

/* A miss is found only once its condition is known, which mostly takes a load. */
static double miss_cycles(void)
{
    return cpus[0].penalty + cpus[0].caches[0].latency;
}

static double work_cycles(int work)
{
    return WAITING_CYCLES + (double)work / cpus[0].units.integer;
}

/* A branch that is missed waits for its condition too, so only the others lose `wait`. */
static struct prices prices_of(struct odds odds, int work, double wait)
{
    double steady_misses = odds.steady_share * odds.steady_miss_rate;
    double unsteady = 1 - odds.steady_share;
    double unsteady_hits = fmax(unsteady - (odds.miss_rate - steady_misses), 0);
    return (struct prices){
        .branch = odds.miss_rate * miss_cycles(),
        .branchless = work_cycles(work) + (1 - odds.miss_rate) * wait,
        .both = steady_misses * miss_cycles() + odds.steady_share * STINT_CYCLES +
                unsteady * (work_cycles(work) + HISTORY_CYCLES) + unsteady_hits * wait};
}

static bool may_keep_both(const struct guide *guide, struct odds odds)
{
    return !guide->settings->no_both_forms && odds.steady_share > 0;
}

static bool both_pay(const struct guide *guide, struct odds odds, struct prices prices,
                     bool branches)
{
    return may_keep_both(guide, odds) &&
           prices.both + LEAST_SAVING < (branches ? prices.branch : prices.branchless);
}

bool misses_pay_for(const struct guide *guide, double saved_misses, int work)
{
    return guide->settings->force || saved_misses * miss_cycles() > work_cycles(work);
}

enum form branch_form(const struct guide *guide, LLVMValueRef terminator, struct hammock *hammock)
{
    if (!LLVMIsABranchInst(terminator) || !LLVMIsConditional(terminator))
        return FORM_AS_IT_IS;
    struct odds odds = odds_of(terminator);
    bool is_marked = is_unpredictable(terminator);
    if (!(is_marked || may_keep_both(guide, odds)) || !find_hammock(terminator, hammock))
        return FORM_AS_IT_IS;
    if (guide->settings->force)
        return may_keep_both(guide, odds) ? FORM_BOTH : FORM_BRANCHLESS;
    if (!misses_pay_for(guide, odds.miss_rate, 0))
        return FORM_AS_IT_IS;
    struct prices prices = prices_of(odds, hammock->work, hammock_wait(hammock));
    bool stays = !is_marked || prices.branch <= prices.branchless;
    return both_pay(guide, odds, prices, stays) ? FORM_BOTH
           : stays                              ? FORM_UNMARKED
                                                : FORM_BRANCHLESS;
}

static double select_wait(const value_list *selects)
{
    struct choice choice = {LLVMGetInstructionParent(selects->items[0]),
                            LLVMGetOperand(selects->items[0], 0), .results = *selects};
    for (size_t i = 0; i < 2 * selects->count; i++)
        *array_push(&choice.values) = LLVMGetOperand(selects->items[i / 2], 1 + i % 2);
    double wait = waiting_cycles(&choice);
    free(choice.values.items);
    return wait;
}

enum form select_form(const struct guide *guide, const value_list *selects)
{
    struct odds odds = odds_of(selects->items[0]);
    if (!odds.is_known)
        return FORM_AS_IT_IS;
    if (guide->settings->force && !guide->settings->no_both_forms)
        return FORM_BOTH;
    if (guide->settings->force)
        return guide->settings->no_predictable ? FORM_AS_IT_IS : FORM_BRANCH;
    double wait = select_wait(selects);
    if (wait == 0)
        return FORM_AS_IT_IS;
    struct prices prices = prices_of(odds, (int)selects->count, wait);
    /* The compiler has chosen a select, so only the wait counts against it. */
    bool branch_pays = !is_random_rate(odds.miss_rate) &&
                       prices.branch + LEAST_SAVING < (1 - odds.miss_rate) * wait;
    if (both_pay(guide, odds, prices, branch_pays))
        return FORM_BOTH;
    if (guide->settings->no_predictable)
        return FORM_AS_IT_IS;
    return branch_pays                         ? FORM_BRANCH
           : prices.branch < prices.branchless ? FORM_UNMARKED
                                               : FORM_AS_IT_IS;
}
