/* gshare when it is alone in a pass and only totals are wanted. Laying out a view would then cost
 * as much as the predictor, so this goes straight from the events, every one of which enters the
 * history. The index is linear in the address and the history, so the address's part is kept. */
#ifndef BOUGH_PREDICT_LONE_GSHARE_H
#define BOUGH_PREDICT_LONE_GSHARE_H

#include "base/memory.h"
#include "predict/model.h"

struct gshare_event {
    const uint64_t *effects; /* By the counter's value. */
    uint32_t history_bit;    /* Already raised. */
    uint32_t index;
};

/* The history's `length` bits are moved up by `raise`, and must then fit in twice `bits`. */
struct lone_gshare {
    int bits, shift, length, raise;
    bool folds_address;
    unsigned width;
    uint64_t history;
    ARRAY(struct gshare_event) events;
    uint64_t effects[2][UINT8_MAX + 1], unconditional_effects[UINT8_MAX + 1];
};

struct tally lone_gshare_run(struct lone_gshare *gshare, uint8_t *counters,
                             const struct bough_batch *batch);

#endif
