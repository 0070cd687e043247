#include "analysis/profile/profile.h"

#include "analysis/census.h"
#include "analysis/clock.h"
#include "analysis/profile/context_meter.h"
#include "trace/steps.h"

#include <malloc.h>

/* How many instructions of its own it takes to outweigh the rates of what is around it. */
enum { FUNCTION_WEIGHT = 200, SITE_WEIGHT = 50 };

static bool take_slice(void *context, const struct slice *slice)
{
    struct cost_profile *profile = context;
    bool counts_kinds = profile->request.parts & PROFILE_CALL_SITES;
    if (!slice->missed && !slice->cache_miss_count && !counts_kinds)
        return true;
    uint32_t *rows = array_extend(&profile->rows, slice->batch.count);
    for (size_t i = 0; i < slice->batch.count; i++)
        rows[i] = bough_event_site(slice->batch.events[i]);
    ledger_take(&profile->sites, rows, slice->batch.site_count, slice, counts_kinds);
    return true;
}

struct rates run_rates(const struct cost_profile *profile)
{
    struct observations all = {0};
    for (size_t i = 0; i < profile->sites.observed.count; i++)
        observations_add(&all, &profile->sites.observed.items[i]);
    struct rates flat = flat_rates(flat_penalty(profile->subject));
    return observed_rates(&all, &flat, 0);
}

struct costs site_costs(const struct cost_profile *profile, uint32_t site)
{
    struct subject *subject = profile->subject;
    const struct observations *seen = ledger_row(&profile->sites, site);
    /* Marks have no function, and take the last rates. */
    size_t function =
        MIN(function_of_site(&subject->functions, site), profile->function_rates.count - 1);
    struct rates rates =
        observed_rates(seen, &profile->function_rates.items[function], SITE_WEIGHT);
    const uint64_t *instructions = subject->census.instructions;
    return estimate_costs(&profile->sites, site, instructions ? instructions[site] : 0,
                          (double)site_misses(profile, site), &rates);
}

static void find_function_rates(struct cost_profile *profile)
{
    struct function_table *functions = &profile->subject->functions;
    struct ledger by_function = {0};
    for (uint32_t site = 0; site < profile->site_count; site++) {
        uint32_t function = profile->subject->census.counts[site].executed
                                ? function_of_site(functions, site)
                                : NO_FUNCTION;
        if (function != NO_FUNCTION)
            ledger_add(&by_function, function, &profile->sites, site);
    }
    struct rates all = run_rates(profile);
    for (uint32_t id = 0; id <= functions->list.count; id++)
        *array_push(&profile->function_rates) =
            observed_rates(ledger_row(&by_function, id), &all, FUNCTION_WEIGHT);
    ledger_free(&by_function);
}

static void add_up(struct cost_profile *profile)
{
    struct subject *subject = profile->subject;
    find_function_rates(profile);
    array_extend(&profile->by_function, subject->functions.list.count);
    for (uint32_t site = 0; site < profile->site_count; site++) {
        if (!subject->census.counts[site].executed)
            continue;
        struct costs costs = site_costs(profile, site);
        profile->run_cycles += costs.of[METRIC_CYCLES];
        if (subject_selects(subject, site))
            costs_add(&profile->total, &costs);
        uint32_t function = function_of_site(&subject->functions, site);
        if (function != NO_FUNCTION)
            costs_add(&profile->by_function.items[function], &costs);
    }
    /* This has the few after each thread's last branch too. */
    profile->total.of[METRIC_INSTRUCTIONS] = (double)selected_instructions(subject);
    if (profile->is_timed)
        return;
    /* Some formats have only a total. */
    double unplaced = (double)subject_instructions(subject) * flat_rates(0).per.of[METRIC_WORK];
    for (uint32_t site = 0; subject->census.instructions && site < profile->site_count; site++)
        unplaced -= (double)subject->census.instructions[site] * flat_rates(0).per.of[METRIC_WORK];
    profile->run_cycles += unplaced;
    unplaced *= !filter_picks_sites(&subject->filter);
    profile->total.of[METRIC_WORK] += unplaced;
    profile->total.of[METRIC_CYCLES] += unplaced;
}

static void find_misses(struct cost_profile *profile)
{
    const struct subject *subject = profile->subject;
    profile->site_count = subject_site_count(subject);
    if (!is_sampled(&profile->sample)) {
        profile->misses = allocate(profile->site_count, sizeof *profile->misses);
        for (uint32_t site = 0; site < profile->site_count; site++)
            profile->misses[site].value =
                (double)ledger_row(&profile->sites, site)->of[METRIC_MISPREDICTS];
        return;
    }
    struct run_estimates *found = &profile->sample.estimates;
    profile->misses = found->sites;
    found->sites = NULL;
    profile->windows = found->windows;
    profile->simulated_share = found->simulated_share;
    profile->misses_error = found->error;
    profile->cycles_error =
        profile->is_timed ? sampled_cycles_error(&profile->sample) : found->error;
}

static bool run_pass(struct cost_profile *profile, struct bough_error *error)
{
    const struct profile_request *request = &profile->request;
    struct pass *pass = &profile->pass;
    *pass = (struct pass){.subject = profile->subject};
    census_join(pass, BOUGH_INSTRUCTIONS);
    pass->skips_unused = pass->consumers.count == 0 && !request->parts &&
                         !request->needs_every_event && !subject_has_caches(profile->subject);
    pass->skips_unused_stack = !request->parts && !request->needs_every_event;
    pass_add(pass,
             (struct consumer){NEEDS_CYCLES | BOUGH_INSTRUCTIONS, take_slice, .context = profile});
    if (is_sampled(&profile->sample))
        sample_join(&profile->sample, pass);
    if (request->parts & PROFILE_CONTEXTS)
        profile->meter = context_meter_join(profile);
    if (request->parts & PROFILE_CODE)
        code_profile_join(&profile->code, pass, request->parts & PROFILE_JUMPS);
    if ((request->join && !request->join(request->context, pass, error)) || !pass_run(pass, error))
        return false;
    profile->is_timed = subject_is_timed(profile->subject);
    find_misses(profile);
    return true;
}

/* Adding up takes much memory on a large program. Those who joined may hold the timed blocks. */
static void free_after_pass(struct cost_profile *profile)
{
    sample_free(&profile->sample);
    reader_drop_routes(profile->subject->reader);
    if (!profile->request.join) {
        front_end_free(profile->pass.front_end);
        profile->pass.front_end = NULL;
    }
    malloc_trim(0);
}

static bool check_trace(const struct cost_profile *profile, struct bough_error *error)
{
    const struct subject *subject = profile->subject;
    unsigned facts = bough_reader_summary(subject->reader)->facts, parts = profile->request.parts;
    if (parts && !(facts & BOUGH_UNCONDITIONALS))
        return fail(error,
                    "%s: lacks jumps, calls and returns, so its control flow is unknown; use "
                    "'bough record'",
                    subject->name);
    if (parts & PROFILE_CODE && !(facts & BOUGH_TARGETS))
        return fail(error, "%s: lacks targets, so its control flow is unknown; use 'bough record'",
                    subject->name);
    return true;
}

bool profile_costs(struct cost_profile *profile, struct subject *subject,
                   const struct profile_request *request, struct bough_error *error)
{
    *profile = (struct cost_profile){subject, *request, .simulated_share = 1};
    if (request->parts & PROFILE_INLINED)
        profile->request.parts |= PROFILE_CONTEXTS | PROFILE_CODE;
    if (!check_trace(profile, error))
        return false;
    /* Left to itself, malloc soon keeps even the largest arrays in heaps that cannot shrink. */
    mallopt(M_MMAP_THRESHOLD, 1 << 21);
    bool visits_all = request->parts || request->needs_every_event;
    if ((!request->exact && !take_sample(&profile->sample, subject, visits_all, error)) ||
        !run_pass(profile, error))
        return false;
    free_after_pass(profile);
    add_up(profile);
    if (profile->request.parts & PROFILE_CODE)
        code_profile_finish(&profile->code, profile);
    if (profile->meter)
        context_meter_finish(profile->meter);
    return true;
}

void cost_profile_free(struct cost_profile *profile)
{
    pass_free(&profile->pass);
    free(profile->misses);
    free(profile->by_function.items);
    call_graph_free(&profile->graph);
    code_profile_free(&profile->code);
    sample_free(&profile->sample);
    ledger_free(&profile->sites);
    free(profile->function_rates.items);
    context_meter_free(profile->meter);
    free(profile->rows.items);
}

bool profile_scores(const struct cost_profile *profile, uint32_t id)
{
    const struct bough_site *site = subject_site(profile->subject, id);
    if (profile->subject->census.counts[id].executed == 0 || site_is_mark(site))
        return false;
    return site_is_conditional(site) || site_misses(profile, id) > 0 ||
           (site->flags & BOUGH_INDIRECT && site->kind != BOUGH_RETURN);
}
