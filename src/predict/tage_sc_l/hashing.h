/* Where a branch stands in TAGE-SC-L's tagged tables. That follows from the trace alone, so it is
 * worked out ahead of the predictions. */
#ifndef BOUGH_PREDICT_TAGE_SC_L_HASHING_H
#define BOUGH_PREDICT_TAGE_SC_L_HASHING_H

#include "predict/tage_sc_l/shapes.h"

typedef uint32_t lane_vector __attribute__((vector_size(32), aligned(4), may_alias));
typedef uint16_t short_vector __attribute__((vector_size(16), aligned(2), may_alias));

enum { VECTOR_LANES = 8, VECTORS = LANES / VECTOR_LANES };
enum { NO_PLACE = -1, MAX_BANKS = 20, LONGEST_HISTORY = 3000, HISTORY_ROOM = 4 * LONGEST_HISTORY };
enum { INDEX_FOLD, TAG_FOLD, SECOND_TAG_FOLD, FOLDS };
/* The narrowest fold can take this many bits in one step. */
enum { MOST_UNFOLDED = 7, MOST_STEPS = 3 };

struct hashes {
    uint16_t slots[PLACES], tags[PLACES];
    uint32_t path, position;
};

/* What never changes. */
struct lanes {
    lane_vector path_masks[VECTORS], pc_shifts[VECTORS];
    lane_vector tag_bits[VECTORS], tag_masks[VECTORS];
    lane_vector left_turns, turn_masks, right_turns; /* Only the shortest lengths turn. */
    lane_vector widths[FOLDS][VECTORS], masks[FOLDS][VECTORS], exits[FOLDS][VECTORS];
    /* The first slot of each place's bank, by the first bank of the short pool or the long one. */
    uint16_t banks[2][MAX_BANKS][PLACES];
    int8_t place_of[MAX_TABLE + 5]; /* Allocation looks a little past the last table. */
};

/* What each branch changes. A hot loop keeps a copy in registers. */
struct history_head {
    lane_vector folds[FOLDS][VECTORS]; /* As bough_fold_update's, but for the `unfolded` newest. */
    uint32_t path, position, recent, unfolded;
    uint16_t *newest;
};

struct history {
    struct history_head head;
    uint16_t past[HISTORY_ROOM]; /* For each bit: that bit and those before it. */
};

static inline void start_lane(struct lanes *lanes, enum budget budget, unsigned lane, unsigned pair)
{
    const struct shape *shape = &shapes[budget];
    unsigned odd = 2 * pair + 1, length = shape->lengths[pair], rows = shape->row_bits;
    unsigned vector = lane / VECTOR_LANES, i = lane % VECTOR_LANES;
    unsigned tag_bits =
        shape->short_tag_bits + (odd > shape->last_short_table ? LONG_TAG_EXTRA_BITS : 0);
    lanes->path_masks[vector][i] = (uint32_t)low_mask((int)MIN(length, PATH_BITS));
    lanes->pc_shifts[vector][i] = (unsigned)abs((int)rows - (int)odd) + 1;
    lanes->tag_bits[vector][i] = tag_bits;
    lanes->tag_masks[vector][i] = (1u << tag_bits) - 1;
    if (vector == 0) {
        lanes->left_turns[i] = odd < rows ? odd : 0;
        lanes->turn_masks[i] = odd < rows ? (1u << rows) - 1 : UINT32_MAX;
        lanes->right_turns[i] = odd < rows ? rows - odd : PATH_BITS;
    }
    const unsigned smallest[FOLDS] = {pair % 2 ? 19 : 17, 13, 11};
    const unsigned larger[FOLDS] = {rows, tag_bits, tag_bits - 1};
    for (unsigned fold = 0; fold < FOLDS; fold++) {
        unsigned width = budget == KB_8 ? smallest[fold] : larger[fold];
        lanes->widths[fold][vector][i] = width;
        lanes->masks[fold][vector][i] = (1u << width) - 1;
        lanes->exits[fold][vector][i] = length % width;
    }
}

static inline void lanes_start(struct lanes *lanes, enum budget budget)
{
    const struct shape *shape = &shapes[budget];
    unsigned pool_ranks[2] = {0};
    memset(lanes->place_of, NO_PLACE, sizeof lanes->place_of);
    for (unsigned place = 0; place < PLACES; place++) {
        unsigned table = shape->table_at[place];
        if (table == 0)
            continue;
        bool is_long = table > shape->last_short_table;
        unsigned banks = is_long ? shape->long_banks : shape->short_banks;
        for (unsigned first = 0; first < banks; first++) {
            unsigned bank = (first + pool_ranks[is_long]) % banks + is_long * shape->short_banks;
            lanes->banks[is_long][first][place] = (uint16_t)(bank << shape->row_bits);
        }
        pool_ranks[is_long]++;
        lanes->place_of[table] = (int8_t)place;
        start_lane(lanes, budget, place / 2, (table - 1) / 2);
    }
}

static inline void history_start(struct history *history)
{
    history->head.newest = history->past + LONGEST_HISTORY;
}

/* Makes room for the bits of a view's events. */
static inline void history_make_room(struct history *history)
{
    _Static_assert(LONGEST_HISTORY + MOST_STEPS * VIEW_SIZE < HISTORY_ROOM, "a view's bits fit");
    uint16_t *newest = history->head.newest;
    if (history->past + HISTORY_ROOM - newest > (ptrdiff_t)MOST_STEPS * VIEW_SIZE)
        return;
    memmove(history->past, newest - LONGEST_HISTORY, (LONGEST_HISTORY + 1) * sizeof *newest);
    history_start(history);
}

ALWAYS_INLINE void fold_newest(struct history_head *head, const struct lanes *lanes,
                               enum budget budget)
{
    const struct shape *shape = &shapes[budget];
    uint32_t count = head->unfolded, mask = (1u << count) - 1;
#pragma GCC unroll 2
    for (unsigned v = 0; v < VECTORS; v++) {
        short_vector oldest = {0};
#pragma GCC unroll 8
        for (unsigned i = 0; i < VECTOR_LANES; i++) {
            unsigned table = shape->table_at[2 * (v * VECTOR_LANES + i) + 1];
            if (table != 0)
                oldest[i] = *(head->newest - shape->lengths[table / 2 - 1]);
        }
        lane_vector leaving = (lane_vector){oldest[0], oldest[1], oldest[2], oldest[3],
                                            oldest[4], oldest[5], oldest[6], oldest[7]} &
                              mask;
#pragma GCC unroll 3
        for (unsigned fold = 0; fold < FOLDS; fold++) {
            lane_vector value = head->folds[fold][v] << count ^ (head->recent & mask) ^
                                leaving << lanes->exits[fold][v];
            head->folds[fold][v] =
                (value ^ value >> lanes->widths[fold][v]) & lanes->masks[fold][v];
        }
    }
    head->unfolded = 0;
}

ALWAYS_INLINE void push_bits(struct history_head *head, uint32_t bits, uint32_t path_bits,
                             unsigned steps)
{
    for (unsigned step = 0; step < steps; step++) {
        head->path = head->path << 1 ^ (uint32_t)bough_low(path_bits >> step, 7);
        head->recent = head->recent << 1 | (bits >> step & 1);
        *++head->newest = (uint16_t)head->recent;
    }
    head->position -= steps;
    head->unfolded += steps;
}

/* Every branch, of any kind, enters the histories. */
ALWAYS_INLINE void history_track(struct history_head *head, const struct bough_site *site,
                                 bool taken, uint64_t target)
{
    uint64_t bits = spread(site->pc) ^ taken, path_bits = spread(site->pc) ^ site->pc >> 4;
    if (__builtin_expect(site->flags == (BOUGH_CONDITIONAL | BOUGH_INDIRECT) && taken, 0)) {
        bits ^= target >> 2;
        path_bits ^= target >> 2 ^ target >> 4;
    }
    if (site->flags == BOUGH_INDIRECT)
        push_bits(head, (uint32_t)bits, (uint32_t)path_bits, MOST_STEPS);
    else
        push_bits(head, (uint32_t)bits, (uint32_t)path_bits, MOST_STEPS - 1);
}

ALWAYS_INLINE void turn(const struct lanes *lanes, unsigned vector, lane_vector *value)
{
    if (vector == 0)
        *value = (*value << lanes->left_turns & lanes->turn_masks) + (*value >> lanes->right_turns);
}

/* No bits may be left unfolded. */
ALWAYS_INLINE void hash_branch(const struct history_head *head, const struct lanes *lanes,
                               enum budget budget, uint64_t full_pc, struct hashes *hashes)
{
    const struct shape *shape = &shapes[budget];
    uint32_t pc = (uint32_t)full_pc, rows = shape->row_bits, row_mask = (1u << rows) - 1;
    uint32_t path = (uint32_t)bough_low(head->path, budget != KB_8 ? PATH_BITS : 32);
    const lane_vector *short_banks =
        (const lane_vector *)lanes
            ->banks[0][(full_pc ^ bough_low(path, shape->short_path_bits)) % shape->short_banks];
    const lane_vector *long_banks =
        (const lane_vector *)
            lanes->banks[1][(full_pc ^ bough_low(path, shape->long_path_bits)) % shape->long_banks];
    hashes->path = path;
    hashes->position = head->position;
#pragma GCC unroll 2
    for (unsigned v = 0; v < VECTORS; v++) {
        lane_vector fold = head->folds[INDEX_FOLD][v], recent = path & lanes->path_masks[v];
        lane_vector mix = recent >> rows;
        turn(lanes, v, &mix);
        mix ^= recent & row_mask;
        turn(lanes, v, &mix);
        lane_vector row = pc ^ pc >> lanes->pc_shifts[v] ^ fold ^ mix;
        lane_vector tag = head->folds[TAG_FOLD][v] ^ head->folds[SECOND_TAG_FOLD][v] << 1;
        if (budget != KB_8) {
            tag ^= pc;
        } else {
            lane_vector before = v > 0 ? head->folds[INDEX_FOLD][0] : (lane_vector){0};
            lane_vector shorter =
                __builtin_shufflevector(before, fold, 7, 8, 9, 10, 11, 12, 13, 14);
            lane_vector seed = shorter << 2 ^ pc ^ pc >> 2 ^ fold;
            tag ^= seed >> 1 ^ (seed & 1) << 10 ^ mix;
            tag ^= tag >> lanes->tag_bits[v];
            row ^= row >> 7 ^ row >> 14;
        }
        tag &= lanes->tag_masks[v];
        ((lane_vector *)hashes->tags)[v] = tag | tag << 16;
        ((lane_vector *)hashes->slots)[v] =
            (row & row_mask) | ((row ^ tag) & row_mask) << 16 | short_banks[v] | long_banks[v];
    }
}

#endif
