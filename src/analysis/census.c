#include "analysis/census.h"

#include "trace/site_instructions.h"

static void *copy_of(const void *items, size_t count, size_t size)
{
    return count ? memcpy(allocate(count, size), items, count * size) : allocate(1, size);
}

/* Whether the census is complete without a pass. */
static bool load_stored(struct subject *subject, unsigned facts)
{
    struct census *census = &subject->census;
    const struct bough_summary *summary = bough_reader_summary(subject->reader);
    const struct bough_counts *stored = bough_reader_counts(subject->reader);
    bool is_whole = !subject_is_cut(subject) && !subject->filter.thread && !subject->filter.process;
    if (is_whole && stored && !census->counts)
        census->counts = copy_of(stored, subject_site_count(subject), sizeof *stored);
    bool wants_instructions = facts & summary->facts & BOUGH_INSTRUCTIONS;
    if (is_whole && wants_instructions && !census->instructions)
        census->instructions = load_site_instructions(subject->reader);
    return census->counts && (census->instructions || !wants_instructions);
}

static bool count_slice(void *context, const struct slice *slice)
{
    struct subject *subject = context;
    struct census *census = &subject->census;
    const struct bough_batch *batch = &slice->batch;
    uint64_t *by_event = array_extend(&census->by_event, 2 * (size_t)batch->site_count);
    for (size_t i = 0; i < batch->count; i++)
        by_event[batch->events[i]]++;
    if (batch->distances) {
        uint64_t *by_site = array_extend(&census->by_site, batch->site_count);
        for (size_t i = 0; i < batch->count; i++)
            by_site[bough_event_site(batch->events[i])] += batch->distances[i];
    }
    if (!subject_is_cut(subject) || census->counts)
        return true;
    uint64_t conditionals = 0;
    for (size_t i = 0; i < batch->count; i++)
        conditionals += site_is_conditional(&batch->sites[bough_event_site(batch->events[i])]);
    array_extend(&census->chunk_conditionals, batch->chunk + 1)[batch->chunk] += conditionals;
    census->totals.conditionals += conditionals;
    census->totals.instructions += batch->instructions;
    return true;
}

static void finish(void *context)
{
    struct subject *subject = context;
    struct census *census = &subject->census;
    uint32_t count = subject_site_count(subject);
    const uint64_t *by_event = array_extend(&census->by_event, 2 * (size_t)count);
    if (!census->counts) {
        census->counts = allocate(count, sizeof *census->counts);
        for (uint32_t site = 0; site < count; site++) {
            uint64_t taken = by_event[bough_event(site, true)];
            census->counts[site] =
                (struct bough_counts){taken + by_event[bough_event(site, false)], taken};
        }
    }
    if (census->by_site.items && !census->instructions)
        census->instructions =
            copy_of(array_extend(&census->by_site, count), count, sizeof(uint64_t));
    census->by_event.count = census->by_site.count = 0;
}

void census_join(struct pass *pass, unsigned facts)
{
    if (load_stored(pass->subject, facts))
        return;
    if (facts & bough_reader_summary(pass->subject->reader)->facts & BOUGH_INSTRUCTIONS)
        array_extend(&pass->subject->census.by_site, 0);
    pass_add(pass, (struct consumer){facts | BOUGH_UNCONDITIONALS | BOUGH_MARKS, count_slice,
                                     .finish = finish, .context = pass->subject});
}

bool take_census(struct subject *subject, unsigned facts, struct bough_error *error)
{
    struct pass pass = {.subject = subject};
    census_join(&pass, facts);
    bool done = pass.consumers.count == 0 || pass_run(&pass, error);
    pass_free(&pass);
    return done;
}

uint64_t selected_instructions(struct subject *subject)
{
    if (!filter_picks_sites(&subject->filter))
        return subject_instructions(subject);
    uint64_t total = 0;
    for (uint32_t site = 0; subject->census.instructions && site < subject_site_count(subject);
         site++)
        total += subject_selects(subject, site) ? subject->census.instructions[site] : 0;
    return total;
}

bool check_cut(struct subject *subject, struct bough_error *error)
{
    if (!subject_is_cut(subject))
        return true;
    if (!take_census(subject, BOUGH_INSTRUCTIONS, error))
        return false;
    for (size_t i = 0; i < subject->filter.regions.count; i++) {
        const char *glob = subject->filter.regions.items[i];
        char *advice = advise_on_absent_function(subject, glob);
        if (advice)
            error_set(error, "%s: --within '%s' %s", subject->name, glob, advice);
        free(advice);
        if (advice)
            return false;
    }
    return true;
}
