#include "compiler/optimizer/offers.h"

#include "analysis/correlation/traced_code.h"
#include "compiler/optimizer/cloner.h"
#include "compiler/optimizer/forms.h"
#include "graph/flow.h"
#include "graph/superblocks/copies.h"
#include "predict/cpus.h"

#include <math.h>

enum { PRUNING_STEP = 4, PRUNINGS = 6, HEADS_TRIED = 12, UNROLLED_COPIES = 2 };

/* A processor learns from history what copies would tell it, so a static misprediction costs only
 * the fetching that its two jumps, out of line and back, delay. */
#define STATIC_MISS_CYCLES 2.0
/* Each block copied adds phis and disturbs the choice of registers, at about this share of the
 * function's work, up to a limit. */
#define COST_PER_COPY 0.01
#define MOST_COPYING_COST 0.15
#define SUSTAINED_SHARE_OF_WIDTH 0.5

struct search {
    struct offers *offers;
    const struct guide *guide;
    struct histories histories;
    double price;
};

static bool may_become_select(const struct guide *guide, LLVMValueRef terminator)
{
    return branch_form(guide, terminator, &(struct hammock){0}) != FORM_AS_IT_IS;
}

/* Takes over the graph. */
static void add_offer(struct search *search, struct copy_graph graph, const char *purpose,
                      double gain, double saved_jumps)
{
    double copies =
        (double)graph.copies.count - (double)search->offers->list.items[0].graph.copies.count;
    double cost = fmin(COST_PER_COPY * copies, MOST_COPYING_COST) * search->offers->cycles;
    bool pays = search->guide->settings->force || gain * STATIC_MISS_CYCLES >= cost;
    search->offers->has_weak_offer |= !pays && gain > 0;
    if (graph.copies.count > 0 && pays)
        *array_push(&search->offers->list) = (struct offer){.graph = graph,
                                                            .purpose = purpose,
                                                            .gain = gain,
                                                            .growth = copy_graph_growth(&graph),
                                                            .saved_jumps = saved_jumps};
    else
        copy_graph_free(&graph);
}

/* Branches share copies, so costs do not add up: each strength of pruning is measured. */
static void offer_correlation(struct search *search, struct history_trees *trees)
{
    uint64_t last = UINT64_MAX;
    int prunings = search->guide->settings->force ? 1 : PRUNINGS;
    for (int i = 0; i < prunings; i++) {
        uint64_t misses = trees_prune(trees, search->guide->least_gain * pow(PRUNING_STEP, i));
        if (misses == last || misses >= search->offers->misses)
            continue;
        last = misses;
        add_offer(search, reconcile(&search->histories, trees), "correlated branches",
                  (double)(search->offers->misses - misses), 0);
    }
}

struct superblock_trial {
    struct search *search;
    struct path_profile paths;
    struct plan plan;
    uint64_t *steady;
    uint8_t *layouts;
    double misses_without;
};

static struct offer try_layouts(const struct superblock_trial *trial)
{
    struct offer offer = {.graph = copy_superblocks(&trial->plan, &trial->paths, trial->layouts),
                          .gain = -INFINITY};
    if (offer.graph.copies.count == 0)
        return offer;
    offer.growth = copy_graph_growth(&offer.graph);
    offer.gain = trial->misses_without -
                 (double)copy_graph_misses(&offer.graph, trial->search->histories.predicted);
    return offer;
}

static double surplus(const struct offer *offer, double price)
{
    return offer->gain - price * (double)offer->growth;
}

static double surplus_of_trial(const struct superblock_trial *trial)
{
    struct offer offer = try_layouts(trial);
    copy_graph_free(&offer.graph);
    return surplus(&offer, trial->search->price);
}

static bool has_barrier(const struct superblock_trial *trial, const struct shape *shape,
                        uint32_t head)
{
    for (uint32_t id = 0; id < trial->plan.chains.count; id++) {
        const struct chain *chain = &trial->plan.chains.items[id];
        for (uint32_t i = 0; chain->head == head && i < chain_length(chain); i++) {
            LLVMValueRef terminator = shape_terminator(shape, chain_block(&trial->plan, id, i));
            if (is_barrier(terminator) || may_become_select(trial->search->guide, terminator))
                return true;
        }
    }
    return false;
}

/* The gain of laying out a loop twice, or 0 if that does not pay. */
static double unrolling_gain(const struct superblock_trial *trial, uint32_t head, uint64_t runs)
{
    uint32_t chain = trial->plan.chain_at[head], size = 0;
    for (uint32_t i = 0; i < chain_length(&trial->plan.chains.items[chain]); i++)
        size += trial->plan.cfg->blocks.items[chain_block(&trial->plan, chain, i)].size;
    double gain = JUMP_COST * (double)trial->steady[head] / UNROLLED_COPIES;
    bool is_steady = trial->steady[head] >= runs - runs / 10;
    return is_steady && gain > trial->search->price * size ? gain : 0;
}

/* Adds the hottest heads one by one, and keeps those for which the replay shows a gain. Returns the
 * gain from unrolling. */
static double choose_layouts(struct superblock_trial *trial, const struct shape *shape)
{
    const struct settings *settings = trial->search->guide->settings;
    const struct cfg *cfg = trial->plan.cfg;
    struct flow flow = flow_of(cfg, &trial->paths);
    double best = 0, from_unrolling = 0;
    for (int tried = 0; tried < HEADS_TRIED || settings->force; tried++) {
        uint32_t head = 0;
        for (uint32_t block = 0; block < cfg->blocks.count; block++) {
            flow.blocks[block] *= trial->plan.chain_at[block] != NO_CHAIN;
            head = flow.blocks[block] > flow.blocks[head] ? block : head;
        }
        uint64_t runs = flow.blocks[head];
        flow.blocks[head] = 0;
        if ((double)runs <= trial->search->price)
            break;
        if (has_barrier(trial, shape, head))
            continue;
        trial->layouts[head] = 1;
        double with = settings->force ? INFINITY : surplus_of_trial(trial);
        double unrolled = settings->no_unrolling ? 0 : unrolling_gain(trial, head, runs);
        if (!settings->no_unrolling && (settings->force || with + unrolled > fmax(best, with))) {
            trial->layouts[head] = UNROLLED_COPIES;
            from_unrolling += unrolled;
        } else if (with <= best && !settings->force) {
            trial->layouts[head] = 0;
            continue;
        }
        best = with;
    }
    flow_free(&flow);
    return from_unrolling;
}

static void offer_superblocks(struct search *search, const struct guided_function *guided)
{
    const struct settings *settings = search->guide->settings;
    const struct cfg *cfg = &search->offers->cfg;
    struct superblock_trial trial = {search, guide_paths(search->guide, guided, cfg),
                                     .layouts = allocate(cfg->blocks.count, 1)};
    if (trial.paths.paths.count > 0) {
        trial.plan = plan_superblocks(cfg, &trial.paths,
                                      settings->no_linking ? STRATEGY_PATH : STRATEGY_PHASE,
                                      settings->force ? PLAN_ALL_LINKS : PLAN_WINNING_LINKS);
        trial.steady = count_steady_iterations(&trial.plan, &trial.paths);
        trial.misses_without = -surplus_of_trial(&trial);
        double from_unrolling = choose_layouts(&trial, &guided->shape);
        struct offer offer = try_layouts(&trial);
        add_offer(search, offer.graph, "superblocks", offer.gain + from_unrolling,
                  from_unrolling / JUMP_COST);
        plan_free(&trial.plan);
    }
    path_profile_free(&trial.paths);
    free(trial.steady);
    free(trial.layouts);
}

/* When forced, the last offer has both kinds of copies. */
static void offer_both(struct search *search)
{
    const struct offer *list = search->offers->list.items;
    if (search->offers->list.count == 3)
        add_offer(search, copy_graph_product(&list[1].graph, &list[2].graph),
                  "correlated branches and superblocks", fmax(list[1].gain, list[2].gain),
                  list[2].gain > list[1].gain ? list[2].saved_jumps : 0);
}

static double estimate_cycles(const struct guided_function *guided, const struct cfg *cfg,
                              const struct copy_graph *plain)
{
    double instructions = 0;
    for (uint32_t copy = 0; copy < plain->copies.count; copy++) {
        uint32_t block = plain->copies.items[copy].block;
        for (uint32_t way = 0; way < guided->shape.graph.blocks.items[block].successor_count; way++)
            instructions +=
                (double)copy_ways(plain, copy)[way].count * cfg->blocks.items[block].size;
    }
    return instructions / (SUSTAINED_SHARE_OF_WIDTH * cpus[0].width);
}

void find_offers(struct offers *offers, const struct guide *guide,
                 const struct guided_function *guided, double price)
{
    const struct settings *settings = guide->settings;
    *offers = (struct offers){.obstacle = obstacle_to_cloning(guided->function)};
    cfg_of_graph(&offers->cfg, &guided->shape.graph);
    bool *ignored = allocate(offers->cfg.blocks.count, sizeof *ignored);
    for (uint32_t block = 0; block < offers->cfg.blocks.count; block++)
        ignored[block] = may_become_select(guide, shape_terminator(&guided->shape, block));
    struct search search = {offers, guide, guide_histories(guide, guided, &offers->cfg, ignored),
                            price};
    struct history_trees trees = grow_trees(&search.histories);
    offers->misses = trees_prune(&trees, INFINITY);
    *array_push(&offers->list) = (struct offer){.graph = reconcile(&search.histories, &trees)};
    offers->cycles = estimate_cycles(guided, &offers->cfg, &offers->list.items[0].graph);
    if (!offers->obstacle && !settings->no_correlation)
        offer_correlation(&search, &trees);
    if (!offers->obstacle && !settings->no_superblocks)
        offer_superblocks(&search, guided);
    if (settings->force)
        offer_both(&search);
    trees_free(&trees);
    histories_free(&search.histories);
    free(ignored);
}

void offers_free(struct offers *offers)
{
    for (size_t i = 0; i < offers->list.count; i++)
        copy_graph_free(&offers->list.items[i].graph);
    free(offers->list.items);
    cfg_free(&offers->cfg);
}

const struct offer *best_offer(const struct offers *offers, double price)
{
    const struct offer *best = &offers->list.items[price > 0 ? 0 : offers->list.count - 1];
    for (size_t i = 1; i < offers->list.count && price > 0; i++)
        if (offers->list.items[i].growth > 0 &&
            surplus(&offers->list.items[i], price) > surplus(best, price))
            best = &offers->list.items[i];
    return best;
}
