/* The work per event is one addition and one test. A site's countdown holds, in its upper half,
 * minus the executions left until a sample ends at any granularity, and in its lower half the taken
 * ones since it was set. It turns non-negative when there is something to do, which for the zero
 * that it starts with is at the site's first execution in a stream. */
#include "analysis/phases/sampler.h"

#define ONE_EXECUTION ((int64_t)1 << 32)

const struct granularities default_granularities = {{1000, 500, 100}, 3};

void sampler_init(struct sampler *sampler, const struct granularities *granularities)
{
    *sampler = (struct sampler){.granularities = *granularities};
    for (size_t i = 0; i < granularities->count; i++)
        if (granularities->sizes[i] < granularities->sizes[sampler->finest])
            sampler->finest = i;
}

static void absorb_countdown(struct sampled_site *site, int64_t countdown)
{
    uint64_t elapsed = (uint64_t)(countdown + site->stride * ONE_EXECUTION);
    site->stream.executed += elapsed >> 32;
    site->stream.taken += (uint32_t)elapsed;
}

static void rewind_tracks(const struct sampler *sampler, struct sampled_branch *branch)
{
    for (size_t i = 0; i < sampler->granularities.count; i++) {
        branch->tracks[i].sample_end = sampler->granularities.sizes[i];
        branch->tracks[i].taken_before_sample = 0;
    }
}

static void end_sample(struct sampler *sampler, uint32_t id, size_t granularity)
{
    struct sampled_site *site = &sampler->sites.items[id];
    struct track *track = &site->branch->tracks[granularity];
    uint32_t size = sampler->granularities.sizes[granularity];
    uint32_t taken = (uint32_t)(site->stream.taken - track->taken_before_sample);
    track->taken_before_sample = site->stream.taken;
    track->sample_end += size;
    phase_run_add(&track->run, taken, size);
    if (granularity == sampler->finest)
        timeline_add(&site->branch->timeline, (double)taken / size, 0);
    if (sampler->on_sample)
        sampler->on_sample(sampler->context,
                           &(struct sample){id, sampler->thread, taken, granularity});
}

/* Returns the executions until the next sample ends. */
static uint32_t end_due_samples(struct sampler *sampler, uint32_t id)
{
    struct sampled_site *site = &sampler->sites.items[id];
    uint64_t executed = site->stream.executed;
    uint32_t finest = sampler->granularities.sizes[sampler->finest];
    if (executed < finest)
        return (uint32_t)(finest - executed);
    size_t count = sampler->granularities.count;
    if (!site->branch) {
        site->branch = allocate(1, sizeof *site->branch + count * sizeof(struct track));
        rewind_tracks(sampler, site->branch);
    }
    uint64_t next_end = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        if (site->branch->tracks[i].sample_end == executed)
            end_sample(sampler, id, i);
        next_end = MIN(next_end, site->branch->tracks[i].sample_end);
    }
    return (uint32_t)(next_end - executed);
}

static __attribute__((noinline)) void attend(struct sampler *sampler, uint32_t id,
                                             const struct bough_site *sites)
{
    struct sampled_site *site = &sampler->sites.items[id];
    if (site->stride == 0)
        *array_push(&sampler->met) = id;
    absorb_countdown(site, sampler->countdowns.items[id]);
    site->stride = sites[id].flags & BOUGH_CONDITIONAL ? end_due_samples(sampler, id) : INT32_MAX;
    sampler->countdowns.items[id] = -(site->stride * ONE_EXECUTION);
}

void sampler_take(struct sampler *sampler, const struct bough_batch *batch)
{
    if (batch->starts_stream)
        sampler_end_stream(sampler);
    sampler->thread = batch->thread;
    array_extend(&sampler->sites, batch->site_count);
    int64_t *countdowns = array_extend(&sampler->countdowns, batch->site_count);
    const uint32_t *events = batch->events;
#pragma GCC unroll 4
    for (size_t i = 0, count = batch->count; i < count; i++) {
        uint32_t site = bough_event_site(events[i]);
        countdowns[site] += ONE_EXECUTION + bough_event_taken(events[i]);
        if (__builtin_expect(countdowns[site] >= 0, 0))
            attend(sampler, site, batch->sites);
    }
}

void sampler_end_stream(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->met.count; i++) {
        uint32_t id = sampler->met.items[i];
        struct sampled_site *site = &sampler->sites.items[id];
        absorb_countdown(site, sampler->countdowns.items[id]);
        site->counts.executed += site->stream.executed;
        site->counts.taken += site->stream.taken;
        site->stream = (struct bough_counts){0};
        sampler->countdowns.items[id] = site->stride = 0;
        if (!site->branch)
            continue;
        for (size_t k = 0; k < sampler->granularities.count; k++)
            phase_totals_absorb(&site->branch->tracks[k].totals, &site->branch->tracks[k].run,
                                sampler->granularities.sizes[k]);
        rewind_tracks(sampler, site->branch);
    }
    sampler->met.count = 0;
}

static bool take_slice(void *sampler, const struct slice *slice)
{
    sampler_take(sampler, &slice->batch);
    return true;
}

static void finish(void *sampler)
{
    sampler_end_stream(sampler);
}

struct consumer sampler_consumer(struct sampler *sampler)
{
    return (struct consumer){TAKES_ANY_EVENTS | (sampler->on_sample ? 0 : KEEPS_TO_ITSELF),
                             take_slice, .finish = finish, .context = sampler};
}

const struct phase_totals *sampler_totals(const struct sampler *sampler, uint32_t site,
                                          size_t granularity)
{
    const struct sampled_branch *branch =
        site < sampler->sites.count ? sampler->sites.items[site].branch : NULL;
    if (!branch || branch->tracks[granularity].totals.samples == 0)
        return NULL;
    return &branch->tracks[granularity].totals;
}

void sampler_free(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->sites.count; i++) {
        struct sampled_branch *branch = sampler->sites.items[i].branch;
        if (branch)
            free(branch->timeline.points.items);
        free(branch);
    }
    free(sampler->sites.items);
    free(sampler->countdowns.items);
    free(sampler->met.items);
}
