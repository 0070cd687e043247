/* Many folded histories at once, a vector lane for each history length. The folds are those of
 * bough_fold_update, but take up to MAX_FOLD_STEP bits in one step. */
#ifndef BOUGH_PREDICT_FOLDS_H
#define BOUGH_PREDICT_FOLDS_H

#include "base/vectors.h"

#include <math.h>
#include <stdint.h>

enum { LANES = 24, MAX_FOLD_STEP = 3, FOLD_RING = 4096, MAX_FOLDED_LENGTH = 4000 };

struct lane_history {
    uint32_t lengths[LANES];
    uint32_t leaving[LANES]; /* The bits that the last step pushed out of each length. */
    uint32_t recent;         /* The newest bits. */
    uint32_t newest;
    /* A byte for each bit: that bit and the seven before it. Stored twice, so reads never wrap. */
    uint8_t ring[2 * FOLD_RING];
};

struct folds {
    uint32_t values[LANES], widths[LANES], masks[LANES], exits[LANES];
};

/* A width is at least MAX_FOLD_STEP, and at most 28. Lanes left unset stay 0. */
static inline void folds_set(struct folds *folds, unsigned lane, unsigned length, unsigned width)
{
    folds->widths[lane] = width;
    folds->masks[lane] = (1u << width) - 1;
    folds->exits[lane] = length % width;
}

/* Adds `count` bits, the oldest first, from bit 0 of `bits` upwards. */
ALWAYS_INLINE void lane_history_push(struct lane_history *history, unsigned lanes, unsigned bits,
                                     unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        history->recent = history->recent << 1 | (bits >> i & 1);
        history->newest = (history->newest - 1) % FOLD_RING;
        history->ring[history->newest] = history->ring[history->newest + FOLD_RING] =
            (uint8_t)history->recent;
    }
    const uint8_t *newest = history->ring + history->newest;
    for (unsigned lane = 0; lane < lanes; lane++)
        history->leaving[lane] = newest[history->lengths[lane]];
}

ALWAYS_INLINE void folds_update(struct folds *restrict folds,
                                const struct lane_history *restrict history, unsigned count)
{
    uint32_t step_mask = (1u << count) - 1, entering = history->recent & step_mask;
    for (unsigned lane = 0; lane < LANES; lane++) {
        uint32_t value = folds->values[lane] << count ^ entering ^
                         (history->leaving[lane] & step_mask) << folds->exits[lane];
        folds->values[lane] = (value ^ value >> folds->widths[lane]) & folds->masks[lane];
    }
}

/* Term `index` of a geometric series of `count` lengths. */
static inline unsigned geometric_length(int shortest, int longest, int index, int count)
{
    double share = count > 1 ? (double)index / (count - 1) : 1;
    return (unsigned)lround(shortest * pow((double)longest / shortest, share));
}

/* A history, folded for the index and the tag of each of a TAGE's tables. */
struct tage_folds {
    unsigned tables;
    struct lane_history history;
    struct folds index, tags[2];
};

static inline void tage_folds_add_table(struct tage_folds *folds, unsigned length,
                                        unsigned index_bits, unsigned tag_bits)
{
    unsigned table = folds->tables++;
    folds->history.lengths[table] = length;
    folds_set(&folds->index, table, length, index_bits);
    folds_set(&folds->tags[0], table, length, tag_bits);
    folds_set(&folds->tags[1], table, length, tag_bits - 1);
}

ALWAYS_INLINE uint32_t tage_folds_tag(const struct tage_folds *folds, unsigned table)
{
    return folds->tags[0].values[table] ^ folds->tags[1].values[table] << 1;
}

ALWAYS_INLINE void tage_folds_push(struct tage_folds *folds, unsigned bits, unsigned count)
{
    lane_history_push(&folds->history, folds->tables, bits, count);
    folds_update(&folds->index, &folds->history, count);
    folds_update(&folds->tags[0], &folds->history, count);
    folds_update(&folds->tags[1], &folds->history, count);
}

#endif
