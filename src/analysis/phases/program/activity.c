#include "analysis/phases/program/activity.h"

#include "analysis/phases/sampler.h"
#include "symbols/names.h"

struct site_state {
    uint32_t name_plus_one;
    uint32_t thread, interval; /* Of its last sample. */
    enum bias bias;
};

struct watcher {
    struct activity *activity;
    struct subject *subject;
    struct cutter *cutter;
    struct sampler sampler;
    uint32_t interval;
    ARRAY(struct site_state) sites;
    /* By name, by function and by site; zero between intervals. */
    ARRAY(uint64_t) weights, function_weights, misses;
};

static void take_sample(void *context, const struct sample *sample)
{
    struct watcher *watcher = context;
    struct site_state *site = &watcher->sites.items[sample->site];
    enum bias bias = bias_of(sample->taken, watcher->sampler.granularities.sizes[0]);
    if (site->thread == sample->thread && bias != site->bias &&
        subject_selects(watcher->subject, sample->site))
        *array_push(&watcher->activity->flips) = (struct flip){sample->site, site->interval};
    *site = (struct site_state){site->name_plus_one, sample->thread, watcher->interval, bias};
}

static void take_slice(void *context, size_t interval, const struct slice *slice)
{
    struct watcher *watcher = context;
    watcher->interval = (uint32_t)interval;
    array_extend(&watcher->sites, slice->batch.site_count);
    sampler_take(&watcher->sampler, &slice->batch);
    struct interval_activity *doings =
        &array_extend(&watcher->activity->by_interval, interval + 1)[interval];
    doings->events += slice->batch.count;
    if (!slice->missed)
        return;
    uint64_t misses = 0;
    uint64_t *by_site = array_extend(&watcher->misses, slice->batch.site_count);
    for (const uint8_t *missed = slice->missed, *end = missed + slice->batch.count;
         (missed = memchr(missed, 1, (size_t)(end - missed))); missed++, misses++)
        by_site[bough_event_site(slice->batch.events[missed - slice->missed])]++;
    doings->mispredicts += misses;
    doings->measured_events += slice->batch.count;
    if (!slice->times)
        return;
    doings->cycles += (double)total_ticks(slice->times, slice->batch.count) / TICKS_PER_CYCLE;
    doings->timed_events += slice->batch.count;
}

static uint32_t name_of(struct watcher *watcher, uint32_t site)
{
    struct site_state *state = &watcher->sites.items[site];
    if (!state->name_plus_one) {
        struct locator *locator = watcher->subject->locator;
        const char *symbol = locator_symbol(locator, site);
        char *name =
            *symbol ? short_name(symbol) : copy_string(locator_address(locator, site).module);
        state->name_plus_one = intern(&watcher->activity->names, name, strlen(name), NULL) + 1;
        free(name);
    }
    return state->name_plus_one - 1;
}

void rank_function(struct function_weight kept[static KEPT_FUNCTIONS],
                   struct function_weight candidate)
{
    for (size_t i = 0; i < KEPT_FUNCTIONS; i++) {
        if (candidate.weight > kept[i].weight) {
            struct function_weight displaced = kept[i];
            kept[i] = candidate;
            candidate = displaced;
        }
    }
}

static void rank_by_id(struct watcher *watcher, struct interval_activity *doings,
                       const struct block_vector *vector)
{
    struct function_table *functions = &watcher->subject->functions;
    for (size_t step = 0; step < 2 * vector->count; step++) {
        uint32_t site = vector->sites[step % vector->count], id = function_of_site(functions, site);
        if (id == NO_FUNCTION)
            continue;
        uint64_t *weight = &array_extend(&watcher->function_weights, id + 1)[id],
                 *misses = &array_extend(&watcher->misses, site + 1)[site];
        if (step < vector->count) {
            *weight += vector->weights[site];
            continue;
        }
        rank_function(doings->known_functions, (struct function_weight){id, *weight});
        rank_function(doings->missed_sites, (struct function_weight){site, *misses});
        *weight = *misses = 0;
    }
}

static void take_vector(void *context, size_t interval, const struct block_vector *vector)
{
    struct watcher *watcher = context;
    if (watcher->activity->ranks_by_id)
        rank_by_id(watcher, &watcher->activity->by_interval.items[interval], vector);
    for (size_t i = 0; i < vector->count; i++) {
        uint32_t name = name_of(watcher, vector->sites[i]);
        array_extend(&watcher->weights, name + 1)[name] += vector->weights[vector->sites[i]];
    }
    for (size_t i = 0; i < vector->count; i++) {
        uint32_t name = name_of(watcher, vector->sites[i]);
        rank_function(watcher->activity->by_interval.items[interval].functions,
                      (struct function_weight){name, watcher->weights.items[name]});
        watcher->weights.items[name] = 0;
    }
}

bool activity_join(struct activity *activity, struct pass *pass, uint64_t length,
                   uint32_t granularity, struct bough_error *error)
{
    struct watcher *watcher = allocate(1, sizeof *watcher);
    *activity = (struct activity){.watcher = watcher};
    *watcher = (struct watcher){activity, .subject = pass->subject};
    sampler_init(&watcher->sampler, &(struct granularities){{granularity}, 1});
    watcher->sampler.on_sample = take_sample;
    watcher->sampler.context = watcher;
    struct interval_listener listener = {NEEDS_MISSES, take_slice, take_vector, watcher};
    watcher->cutter = intervals_join(&activity->intervals, pass, length, &listener, error);
    return watcher->cutter != NULL;
}

bool activity_leave(struct activity *activity, struct bough_error *error)
{
    struct watcher *watcher = activity->watcher;
    if (!watcher)
        return false;
    bool done = intervals_leave(watcher->cutter, error);
    sampler_free(&watcher->sampler);
    free(watcher->sites.items);
    free(watcher->weights.items);
    free(watcher->function_weights.items);
    free(watcher->misses.items);
    free(watcher);
    activity->watcher = NULL;
    return done;
}

void activity_free(struct activity *activity)
{
    activity_leave(activity, &(struct bough_error){0});
    free(activity->intervals.list.items);
    free(activity->by_interval.items);
    free(activity->flips.items);
    interner_free(&activity->names);
}
