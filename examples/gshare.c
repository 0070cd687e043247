/* gshare as a plug-in:  bough sim -p examples/gshare.c:BITS=10..16 TRACE */
#include <bough/predictor.h>

#ifndef BITS
#define BITS 14
#endif

static uint8_t counters[1 << BITS];
static uint64_t history;

static bool predict(void *state, uint64_t pc)
{
    (void)state;
    return bough_counter_taken(counters[bough_low(pc ^ history, BITS)], 2);
}

static void update(void *state, const struct bough_branch *branch)
{
    (void)state;
    bough_counter_train(&counters[bough_low(branch->pc ^ history, BITS)], 2, branch->taken);
    bough_history_push(&history, branch->taken);
}

BOUGH_PREDICTOR(.predict = predict, .update = update, .storage_bits = (2 << BITS) + BITS)
