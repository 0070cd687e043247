#include "predict/lone_gshare.h"

/* An effect has the counter's next value in its low byte, and above it a count of conditionals and
 * one of misses. So one addition keeps both totals, for as many events as the fields can hold. */
enum { CONDITIONALS_AT = 24, MISSES_AT = 44, SUMMED_EVENTS = 1 << (CONDITIONALS_AT - 8) };

static void learn_effects(struct lone_gshare *gshare)
{
    for (unsigned value = 0; value >> gshare->width == 0; value++) {
        gshare->unconditional_effects[value] = value;
        for (int taken = 0; taken < 2; taken++) {
            uint8_t counter = (uint8_t)value;
            uint64_t missed = bough_counter_taken(counter, gshare->width) != taken;
            bough_counter_train(&counter, gshare->width, taken);
            gshare->effects[taken][value] = counter | 1 << CONDITIONALS_AT | missed << MISSES_AT;
        }
    }
}

static void learn_sites(struct lone_gshare *gshare, const struct bough_batch *batch)
{
    if (gshare->events.count == 0)
        learn_effects(gshare);
    while (gshare->events.count < 2 * (size_t)batch->site_count) {
        uint32_t event = (uint32_t)gshare->events.count;
        const struct bough_site *site = &batch->sites[bough_event_site(event)];
        uint64_t rest = site->pc >> gshare->shift, index = rest;
        while (gshare->folds_address && (rest >>= gshare->bits) != 0)
            index ^= rest;
        *array_push(&gshare->events) = (struct gshare_event){
            .effects = site->flags & BOUGH_CONDITIONAL ? gshare->effects[bough_event_taken(event)]
                                                       : gshare->unconditional_effects,
            .history_bit = (uint32_t)bough_event_taken(event) << gshare->raise,
            .index = (uint32_t)index,
        };
    }
}

/* Returns the sum of the effects. No branch depends on the trace. */
ALWAYS_INLINE uint64_t run(struct lone_gshare *gshare, uint8_t *counters, const uint32_t *events,
                           size_t count)
{
    const struct gshare_event *known = gshare->events.items;
    uint64_t history = gshare->history, history_mask = low_mask(gshare->length) << gshare->raise;
    uint64_t mask = low_mask(gshare->bits), sum = 0;
    int bits = gshare->bits;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const struct gshare_event *event = &known[events[i]];
        uint64_t recent = history & history_mask;
        uint8_t *counter = &counters[(recent ^ recent >> bits ^ event->index) & mask];
        uint64_t effect = event->effects[*counter];
        history = 2 * history + event->history_bit;
        *counter = (uint8_t)effect;
        sum += effect;
    }
    gshare->history = history;
    return sum;
}

VECTORISED(uint64_t, run_best,
           (struct lone_gshare * gshare, uint8_t *counters, const uint32_t *events, size_t count),
           (gshare, counters, events, count), run(gshare, counters, events, count))

struct tally lone_gshare_run(struct lone_gshare *gshare, uint8_t *counters,
                             const struct bough_batch *batch)
{
    learn_sites(gshare, batch);
    struct tally tally = {0};
    for (size_t first = 0; first < batch->count; first += SUMMED_EVENTS) {
        uint64_t sum = run_best(gshare, counters, batch->events + first,
                                MIN(batch->count - first, SUMMED_EVENTS));
        tally.conditionals += bough_low(sum, MISSES_AT) >> CONDITIONALS_AT;
        tally.misses += sum >> MISSES_AT;
    }
    return tally;
}
