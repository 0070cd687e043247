#include "predict/lone_gshare.h"

static void learn_sites(struct lone_gshare *gshare, const struct bough_batch *batch)
{
    while (gshare->events.count < 2 * (size_t)batch->site_count) {
        uint32_t event = (uint32_t)gshare->events.count;
        const struct bough_site *site = &batch->sites[bough_event_site(event)];
        uint64_t rest = site->pc >> gshare->shift, index = rest;
        while (gshare->folds_address && (rest >>= gshare->bits) != 0)
            index ^= rest;
        *array_push(&gshare->events) = (struct gshare_event){
            .history_bit = (uint64_t)bough_event_taken(event) << gshare->raise,
            .index = (uint32_t)index,
            .goal = bough_event_taken(event) ? STRONGLY_TAKEN : 0,
            .scored = site->flags & BOUGH_CONDITIONAL ? STRONGLY_TAKEN : 0,
        };
    }
}

ALWAYS_INLINE struct tally run(struct lone_gshare *gshare, uint8_t *counters,
                               const struct bough_batch *batch)
{
    const struct gshare_event *known = gshare->events.items;
    const uint32_t *events = batch->events;
    uint64_t history = gshare->history, history_mask = low_mask(gshare->length) << gshare->raise;
    uint64_t mask = low_mask(gshare->bits), scored = 0, misses = 0;
    int bits = gshare->bits;
#pragma GCC unroll 4
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const struct gshare_event *event = &known[events[i]];
        uint64_t recent = history & history_mask;
        uint8_t *counter = &counters[(recent ^ recent >> bits ^ event->index) & mask];
        unsigned difference = (*counter ^ event->goal) & event->scored;
        history = 2 * history + event->history_bit;
        scored += event->scored;
        if (__builtin_expect(difference != 0, 0)) {
            misses += difference >> 1;
            *counter = (uint8_t)(*counter + (event->goal & 2) - 1);
        }
    }
    gshare->history = history;
    return (struct tally){scored / STRONGLY_TAKEN, misses};
}

VECTORISED(struct tally, run_best,
           (struct lone_gshare * gshare, uint8_t *counters, const struct bough_batch *batch),
           (gshare, counters, batch), run(gshare, counters, batch))

struct tally lone_gshare_run(struct lone_gshare *gshare, uint8_t *counters,
                             const struct bough_batch *batch)
{
    learn_sites(gshare, batch);
    return run_best(gshare, counters, batch);
}
