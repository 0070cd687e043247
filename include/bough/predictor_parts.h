/* Counters and history registers to build predictors from. A zeroed one is ready for use. */
#ifndef BOUGH_PREDICTOR_PARTS_H
#define BOUGH_PREDICTOR_PARTS_H

#include <stdbool.h>
#include <stdint.h>

/* The low `bits` of a value, for 0 to 64 bits. */
static inline uint64_t bough_low(uint64_t value, unsigned bits)
{
    return bits < 64 ? value & ((UINT64_C(1) << bits) - 1) : value;
}

/* A counter of 1 to 8 bits runs from 0 up, and says taken in its upper half. */
static inline bool bough_counter_taken(uint8_t counter, unsigned bits)
{
    return (counter >> (bits - 1)) != 0;
}

static inline void bough_counter_train(uint8_t *counter, unsigned bits, bool up)
{
    *counter = (uint8_t)(*counter + (up & (*counter < (1 << bits) - 1)) - (!up & (*counter > 0)));
}

/* A signed counter of 1 to 8 bits runs from -2^(bits-1) to 2^(bits-1) - 1; 0 and up say taken. */
static inline void bough_signed_train(int8_t *counter, unsigned bits, bool up)
{
    int limit = 1 << (bits - 1);
    *counter = (int8_t)(*counter + (up & (*counter < limit - 1)) - (!up & (*counter > -limit)));
}

/* The latest 64 outcomes, the newest in bit 0. */
static inline void bough_history_push(uint64_t *history, bool taken)
{
    *history = *history << 1 | (uint64_t)taken;
}

enum { BOUGH_LONG_HISTORY = 4096 };

struct bough_long_history {
    uint8_t bits[BOUGH_LONG_HISTORY];
    unsigned newest;
};

static inline void bough_long_history_push(struct bough_long_history *history, bool bit)
{
    history->newest = (history->newest - 1) % BOUGH_LONG_HISTORY;
    history->bits[history->newest] = bit;
}

/* Age 0 is the newest bit. */
static inline bool bough_long_history_bit(const struct bough_long_history *history, unsigned age)
{
    return history->bits[(history->newest + age) % BOUGH_LONG_HISTORY] != 0;
}

/* A fold is a history's latest `length` bits (fewer than BOUGH_LONG_HISTORY) in `width` (1 to 31),
 * the bit of age n XORed into position n mod width. Call this after each push. */
static inline void bough_fold_update(uint32_t *fold, const struct bough_long_history *history,
                                     unsigned length, unsigned width)
{
    uint32_t value = *fold << 1 ^ (uint32_t)bough_long_history_bit(history, 0) ^
                     (uint32_t)bough_long_history_bit(history, length) << length % width;
    *fold = (uint32_t)bough_low(value ^ value >> width, width);
}

#endif
