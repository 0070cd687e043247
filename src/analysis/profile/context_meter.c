#include "analysis/profile/context_meter.h"

#include "analysis/profile/accesses.h"
#include "analysis/profile/inlined_frames.h"

/* As in profile.c. */
enum { CONTEXT_WEIGHT = 400 };

struct exact_counts {
    uint64_t calls, instructions;
};

struct context_meter {
    struct cost_profile *profile;
    ARRAY(struct exact_counts) counts; /* By context, like the ledger. */
    struct ledger ledger;
    struct access_counter accesses;
    ARRAY(uint32_t) rows;
};

static bool take_slice(void *context, const struct slice *slice)
{
    struct context_meter *meter = context;
    size_t count = slice->batch.count,
           context_count = call_stack_tree(meter->profile->pass.stack)->nodes.count;
    struct exact_counts *counts = array_extend(&meter->counts, context_count);
    const struct whereabouts *places = slice->places;
    const uint32_t *distances = slice->batch.distances;
    for (size_t i = 0; i < count; i++) {
        counts[places[i].context].calls += places[i].enters;
        counts[places[i].context].instructions += distances ? distances[i] : 0;
    }
    bool counts_kinds = meter->profile->request.parts & PROFILE_CALL_SITES;
    if (!slice->missed && !slice->cache_miss_count && !counts_kinds)
        return true;
    uint32_t *rows = array_extend(&meter->rows, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = places[i].context;
    ledger_take(&meter->ledger, rows, context_count, slice, counts_kinds);
    if (counts_accesses(meter->profile))
        access_counter_take(&meter->accesses, meter->profile->subject->code, rows, context_count,
                            slice);
    return true;
}

/* A function's rates are known only at the end. Until then those of the run stand in. */
static call_tree estimate_tree(struct context_meter *meter, const struct context_tree *contexts)
{
    struct cost_profile *profile = meter->profile;
    struct subject *subject = profile->subject;
    struct rates usual = run_rates(profile);
    call_tree tree = {0};
    array_extend(&tree, contexts->nodes.count);
    array_extend(&meter->counts, contexts->nodes.count);
    for (uint32_t id = 0; id < tree.count; id++) {
        const struct context_node *node = &contexts->nodes.items[id];
        const struct observations *seen = ledger_row(&meter->ledger, id);
        bool is_known = node->function < profile->function_rates.count;
        struct rates rates =
            observed_rates(seen, is_known ? &profile->function_rates.items[node->function] : &usual,
                           CONTEXT_WEIGHT);
        uint32_t caller =
            node->call == NO_SITE ? NO_FUNCTION : function_of_site(&subject->functions, node->call);
        tree.items[id] = (struct call_node){
            .parent = node->parent,
            .routine = routine_of_function(&profile->graph, subject, node->function),
            .caller = routine_of_function(&profile->graph, subject, caller),
            .site = node->call,
            .calls = meter->counts.items[id].calls,
            .own = estimate_costs(&meter->ledger, id, meter->counts.items[id].instructions, NAN,
                                  &rates)};
        if (id < meter->accesses.by_row.count)
            add_accesses(&tree.items[id].own, meter->accesses.by_row.items[id], 1);
    }
    return tree;
}

/* What is pruned goes into the sums now, so that those stay exact. */
static void renumber(void *context, const struct context_tree *old, const struct pruning *pruning)
{
    struct context_meter *meter = context;
    call_tree tree = estimate_tree(meter, old);
    call_graph_absorb(&meter->profile->graph, &tree, pruning->survives);
    free(tree.items);
    access_counter_renumber(&meter->accesses, pruning->ids);
    struct context_meter kept = {meter->profile, .accesses = meter->accesses};
    for (uint32_t id = 0; id < old->nodes.count; id++) {
        uint32_t row = pruning->ids[id];
        struct exact_counts *counts = &array_extend(&kept.counts, row + 1)[row];
        counts->calls += meter->counts.items[id].calls;
        counts->instructions += meter->counts.items[id].instructions;
        ledger_add(&kept.ledger, row, &meter->ledger, id);
    }
    free(meter->counts.items);
    free(meter->rows.items);
    ledger_free(&meter->ledger);
    *meter = kept;
}

struct context_meter *context_meter_join(struct cost_profile *profile)
{
    struct context_meter *meter = allocate(1, sizeof *meter);
    meter->profile = profile;
    profile->graph.has_edges_by_site = profile->request.parts & PROFILE_CALL_SITES;
    pass_add(&profile->pass, (struct consumer){NEEDS_STACK | NEEDS_CYCLES | BOUGH_INSTRUCTIONS,
                                               take_slice, renumber, .context = meter});
    return meter;
}

static void scale_estimates(struct costs *costs, const struct costs *factors)
{
    costs->of[METRIC_MISPREDICTS] *= factors->of[METRIC_MISPREDICTS];
    costs->of[METRIC_CYCLES] = 0;
    for (int part = FIRST_CYCLE_PART; part < FIRST_CYCLE_PART + CYCLE_PARTS; part++)
        costs->of[METRIC_CYCLES] += costs->of[part] *= factors->of[part];
}

/* Sites give better estimates than contexts, since their counts are exact and their rates steady.
 * So each function's contexts are scaled to its sum by site. */
static void agree_with_sites(struct cost_profile *profile)
{
    struct call_graph *graph = &profile->graph;
    struct costs *sums = allocate(graph->routines.count, sizeof *sums);
    for (size_t id = 0; id < graph->tree.count; id++)
        if (graph->tree.items[id].routine != NO_ROUTINE)
            costs_add(&sums[graph->tree.items[id].routine], &graph->tree.items[id].own);
    for (size_t id = 0; id < graph->routines.count; id++) {
        uint32_t function =
            function_of_site(&profile->subject->functions, graph->routines.items[id].site);
        struct costs wanted =
            function < profile->by_function.count ? profile->by_function.items[function] : sums[id];
        /* Pruned contexts have the rest; and stubs count as their callers' here. */
        double share = sums[id].of[METRIC_INSTRUCTIONS] / wanted.of[METRIC_INSTRUCTIONS];
        for (int metric = METRIC_COUNT; metric-- > 0;) {
            double factor =
                wanted.of[metric] *
                (metric == METRIC_MISPREDICTS || metric == METRIC_MISPREDICTION ? fmin(share, 1)
                                                                                : share) /
                sums[id].of[metric];
            sums[id].of[metric] = isfinite(factor) ? factor : 1;
        }
    }
    for (size_t id = 0; id < graph->tree.count; id++)
        if (graph->tree.items[id].routine != NO_ROUTINE)
            scale_estimates(&graph->tree.items[id].own, &sums[graph->tree.items[id].routine]);
    free(sums);
}

void context_meter_finish(struct context_meter *meter)
{
    struct cost_profile *profile = meter->profile;
    profile->graph.tree = estimate_tree(meter, call_stack_tree(profile->pass.stack));
    ledger_free(&meter->ledger);
    if (profile->windows > 0)
        agree_with_sites(profile);
    if (profile->request.parts & PROFILE_INLINED)
        add_inlined_frames(profile);
    call_graph_absorb(&profile->graph, &profile->graph.tree, NULL);
}

void context_meter_free(struct context_meter *meter)
{
    if (!meter)
        return;
    free(meter->counts.items);
    free(meter->rows.items);
    ledger_free(&meter->ledger);
    access_counter_free(&meter->accesses);
    free(meter);
}
