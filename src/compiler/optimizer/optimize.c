/* Mispredictions are bought with instructions at one price for the whole file, which rises until
 * the copies fit the budget. */
#include "compiler/optimizer/optimize.h"

#include "base/text.h"
#include "compiler/optimizer/branching.h"
#include "compiler/optimizer/cloner.h"
#include "compiler/optimizer/if_conversion.h"
#include "compiler/optimizer/inlining.h"
#include "compiler/optimizer/offers.h"
#include "compiler/optimizer/passes.h"
#include "compiler/optimizer/unpredictable.h"
#include "compiler/optimizer/weights.h"

#include <math.h>

#define DEFAULT_GROWTH 0.1
#define PRICE_STEP 1.1

enum { LEAST_DEFAULT_BUDGET = 2000, INSTRUCTIONS_PER_LEAST_GAIN = 4 };

static double size_of(LLVMModuleRef module)
{
    double size = 0;
    FOR_EACH_FUNCTION (function, module)
        size += has_body(function) ? function_size(function) : 0;
    return size;
}

/* A hundredth more code must save a hundredth of the file's mispredictions. */
static double fair_price(const struct offers *offers, size_t count, double size)
{
    double misses = 0;
    for (size_t i = 0; i < count; i++)
        misses += (double)offers[i].misses;
    return misses / fmax(size, LEAST_DEFAULT_BUDGET);
}

static double budget_of(double size, const struct settings *settings)
{
    if (settings->growth < 0)
        return fmax(DEFAULT_GROWTH * size, LEAST_DEFAULT_BUDGET);
    return isinf(settings->growth) ? INFINITY : settings->growth * size;
}

static double price_within(const struct offers *offers, size_t count, double price, double budget)
{
    for (;; price = price > 0 ? price * PRICE_STEP : 1e-3) {
        uint64_t growth = 0;
        for (size_t i = 0; i < count; i++)
            growth += best_offer(&offers[i], price)->growth;
        if ((double)growth <= budget)
            return price;
    }
}

static uint64_t saved_misses(const struct offers *offers, const struct offer *offer)
{
    double saved = offer->gain - JUMP_COST * offer->saved_jumps;
    return (uint64_t)llround(fmin(fmax(saved, 0), (double)offers->misses));
}

static void explain(const struct guide *guide, const struct guided_function *guided,
                    const struct offers *offers, const struct offer *chosen, bool is_over_budget)
{
    if (guided->inlined_calls)
        remark(guide, guided->function, "inlined calls: %u", guided->inlined_calls);
    if (guided->random_branches || guided->random_selects)
        remark(guide, guided->function, "unpredictable branches: %u; selects: %u",
               guided->random_branches, guided->random_selects);
    if (chosen->growth > 0 && chosen->saved_jumps > 0)
        remark(guide, guided->function, "unrolled loops, to save about %s jumps",
               with_commas((uint64_t)llround(chosen->saved_jumps)).text);
    if (chosen->growth > 0)
        remark(guide, guided->function,
               "copied for %s: %zu blocks to %zu, to save the worth of %s static mispredictions, "
               "of %s",
               chosen->purpose, offers->list.items[0].graph.copies.count,
               chosen->graph.copies.count, with_commas(saved_misses(offers, chosen)).text,
               with_commas(offers->misses).text);
    else
        remark(guide, guided->function, "copied nothing: %s",
               offers->obstacle ? offers->obstacle
               : is_over_budget ? "other functions gain more from the budget; see --growth"
               : offers->has_weak_offer
                   ? "the jumps saved would take fewer cycles than the copies add"
                   : "no copy saves enough for its size");
}

static void weigh(const struct guide *guide, const struct guided_function *guided,
                  const struct copy_graph *plain)
{
    for (uint32_t copy = 0; copy < plain->copies.count; copy++) {
        uint32_t block = plain->copies.items[copy].block;
        set_branch_weights(shape_terminator(&guided->shape, block), &guided->shape, block,
                           copy_ways(plain, copy));
    }
    set_entry_count(guided->function, guide->profile.functions.items[guided->id].entries);
}

static void copy_blocks(const struct guide *guide, double least_price, double size, double budget)
{
    size_t count = guide->functions.count;
    struct offers *offers = allocate(count, sizeof *offers);
    for (size_t i = 0; i < count; i++)
        find_offers(&offers[i], guide, &guide->functions.items[i], least_price);
    if (!guide->settings->force)
        least_price = fmax(least_price, fair_price(offers, count, size));
    double price = price_within(offers, count, least_price, budget);
    bool weighs = !guide->settings->no_weights;
    value_list cloned = {0};
    for (size_t i = 0; i < count; i++) {
        const struct guided_function *guided = &guide->functions.items[i];
        const struct offer *chosen = best_offer(&offers[i], price);
        explain(guide, guided, &offers[i], chosen, best_offer(&offers[i], least_price)->growth > 0);
        /* A copy that training never reached inherits these. */
        if (weighs)
            weigh(guide, guided, &offers[i].list.items[0].graph);
        if (chosen->growth > 0) {
            clone_blocks(&guided->shape, &chosen->graph, weighs);
            *array_push(&cloned) = guided->function;
        }
        offers_free(&offers[i]);
    }
    run_llvm_passes(guide->module, PASSES_AFTER_CLONING, &cloned);
    free(cloned.items);
    free(offers);
}

bool optimize_module(LLVMModuleRef module, const struct settings *settings,
                     struct bough_error *error)
{
    struct guide guide;
    bool done = guide_open(&guide, module, settings, error);
    if (done) {
        double size = size_of(module), budget = budget_of(size, settings);
        double price = guide.least_gain / INSTRUCTIONS_PER_LEAST_GAIN;
        for (size_t i = 0; i < guide.functions.count && !settings->no_unpredictable; i++)
            mark_unpredictable(&guide, &guide.functions.items[i]);
        if (!settings->no_inlining && !settings->no_correlation)
            budget -= (double)inline_correlated_calls(&guide, price, budget / 2);
        copy_blocks(&guide, price, size, budget);
        if (!settings->no_unpredictable) {
            convert_to_selects(&guide);
            add_branches(&guide);
            drop_odds(module);
        }
    }
    guide_free(&guide);
    return done;
}
