/* TAGE-SC-L's tagged tables: their shape, histories and look-up. Each table in use has a vector
 * lane, in rising order. `budget` is always a constant. */
#ifndef BOUGH_PREDICT_TAGE_SC_L_TABLES_H
#define BOUGH_PREDICT_TAGE_SC_L_TABLES_H

#include "predict/folds.h"
#include "predict/model.h"

/* The largest is the 64 KB design with larger tables. */
enum budget { KB_8, KB_64, KB_192, BUDGETS };

enum { MAX_TABLE = 36, MAX_ENTRIES = 30 << 11, MAX_BASE = 1 << 18, PATH_BITS = 27, NO_LANE = -1 };
enum { LONG_TAG_EXTRA_BITS = 4, COUNTER_BITS = 3, ALTERNATE_BITS = 5 };
enum { RANDOM_TABLE = 13 }; /* Its tag stirs the 8 KB design's random numbers. */

/* Tables count from 1, and 2p - 1 and 2p share a history length. The short ones share one pool of
 * banks and the long ones another. */
struct shape {
    unsigned tables, lanes, last_short_table;
    unsigned row_bits, base_bits, useful_bits, short_tag_bits;
    unsigned short_banks, long_banks;
    unsigned short_path_bits, long_path_bits; /* Of the path, for picking the first bank. */
    uint8_t in_use[LANES];
    uint16_t lengths[MAX_TABLE / 2];
};

/* The contest program meant 54 bits of long path, and its shift wrapped. */
#define LARGER_SHAPE                                                                               \
    .tables = 36, .lanes = 21, .last_short_table = 12, .useful_bits = 1, .short_banks = 10,        \
    .long_banks = 20, .short_path_bits = 6, .long_path_bits = 22,                                  \
    .in_use = {2, 6, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 24, 26, 28, 32, 36},   \
    .lengths = {                                                                                   \
        6, 9, 12, 18, 26, 37, 54, 78, 112, 161, 232, 335, 482, 695, 1002, 1444, 2081, 3000}

static const struct shape shapes[BUDGETS] = {
    {.tables = 30,
     .lanes = 22,
     .last_short_table = 10,
     .row_bits = 7,
     .base_bits = 12,
     .useful_bits = 2,
     .short_tag_bits = 8,
     .short_banks = 9,
     .long_banks = 17,
     .short_path_bits = 4,
     .long_path_bits = 29,
     .in_use = {2, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 22, 24, 26, 28, 30},
     .lengths = {4, 6, 9, 13, 19, 29, 43, 63, 94, 139, 206, 306, 454, 674, 1000}},
    {LARGER_SHAPE, .row_bits = 10, .base_bits = 13, .short_tag_bits = 8},
    {LARGER_SHAPE, .row_bits = 11, .base_bits = 18, .short_tag_bits = 10},
};

struct entry {
    uint16_t tag;
    int8_t counter;
    uint8_t useful;
};

/* What never changes about each lane. */
struct lanes {
    uint32_t path_masks[LANES], pc_shifts[LANES], tag_bits[LANES], tag_masks[LANES];
    uint32_t left_turns[LANES], turn_masks[LANES], right_turns[LANES];
    uint32_t is_even[LANES], is_long[LANES]; /* All ones or 0. */
    uint32_t ranks[LANES];                   /* Among the lanes of its pool. */
    uint8_t previous_pairs[LANES];           /* A lane of the pair before, or an idle one. */
    int8_t of_table[MAX_TABLE + 5];          /* Allocation looks a little past the last table. */
};

struct tables {
    struct lanes lanes;
    struct folds folds[3];
    uint32_t slots[LANES], tags[LANES]; /* Of the branch at hand. */
    uint64_t path;
    uint32_t position, random;
    int tick;
    int8_t prefers_alternate[2 * (MAX_TABLE / 8 + 1)];
    struct lane_history history;
    uint8_t directions[MAX_BASE], hysteresis[MAX_BASE / 4];
    struct entry entries[MAX_ENTRIES];
};

struct lookup {
    struct entry *hit, *alternate; /* NULL where the base stands in. */
    unsigned hit_table;            /* 0 without a hit. */
    size_t base_index;
    uint8_t base;
    int8_t *prefers_alternate;
    bool by_longest, by_alternate, guess;
    bool high, medium, low; /* Confidence. */
};

struct outcome {
    uint64_t pc;
    bool taken, by_tage, final;
};

ALWAYS_INLINE uint64_t spread(uint64_t pc)
{
    return pc ^ pc >> 2;
}

/* 1 is weak and 7 saturated. */
ALWAYS_INLINE int strength(const struct entry *entry)
{
    return abs(2 * entry->counter + 1);
}

/* Exact counts need each draw made at the same point as in the contest program. */
ALWAYS_INLINE uint32_t draw(struct tables *tables, enum budget budget)
{
    uint32_t value = (tables->random + 1) ^ (uint32_t)tables->path;
    value = ((uint32_t)((int32_t)value >> 21) + (value << 11)) ^ tables->position;
    value = (uint32_t)((int32_t)value >> 10) + (value << 22);
    return tables->random =
               budget != KB_8 ? value : value ^ tables->tags[tables->lanes.of_table[RANDOM_TABLE]];
}

static inline void start_lane(struct tables *tables, enum budget budget, unsigned lane)
{
    const struct shape *shape = &shapes[budget];
    struct lanes *lanes = &tables->lanes;
    unsigned table = shape->in_use[lane], pair = (table - 1) / 2, odd = 2 * pair + 1;
    unsigned length = shape->lengths[pair], rows = shape->row_bits;
    bool is_long = table > shape->last_short_table, turns = odd < rows;
    unsigned tag_bits = shape->short_tag_bits + (is_long ? LONG_TAG_EXTRA_BITS : 0);
    lanes->of_table[table] = (int8_t)lane;
    lanes->path_masks[lane] = (uint32_t)low_mask((int)MIN(length, PATH_BITS));
    lanes->pc_shifts[lane] = (unsigned)abs((int)rows - (int)odd) + 1;
    lanes->tag_bits[lane] = tag_bits;
    lanes->tag_masks[lane] = (1u << tag_bits) - 1;
    lanes->left_turns[lane] = turns ? odd : 0;
    lanes->turn_masks[lane] = turns ? (1u << rows) - 1 : UINT32_MAX;
    lanes->right_turns[lane] = turns ? rows - odd : PATH_BITS;
    lanes->is_even[lane] = table == odd ? 0 : UINT32_MAX;
    lanes->is_long[lane] = is_long ? UINT32_MAX : 0;
    bool follows = lane > 0 && lanes->is_long[lane - 1] == lanes->is_long[lane];
    lanes->ranks[lane] = follows ? lanes->ranks[lane - 1] + 1 : 0;
    lanes->previous_pairs[lane] =
        budget == KB_8 && pair > 0 ? (uint8_t)lanes->of_table[2 * pair] : LANES - 1;
    tables->history.lengths[lane] = length;
    folds_set(&tables->folds[0], lane, length, budget != KB_8 ? rows : pair % 2 ? 19 : 17);
    folds_set(&tables->folds[1], lane, length, budget != KB_8 ? tag_bits : 13);
    folds_set(&tables->folds[2], lane, length, budget != KB_8 ? tag_bits - 1 : 11);
}

static inline void tables_start(struct tables *tables, enum budget budget)
{
    memset(tables->lanes.of_table, NO_LANE, sizeof tables->lanes.of_table);
    memset(tables->hysteresis, 1, sizeof tables->hysteresis);
    for (unsigned lane = 0; lane < shapes[budget].lanes; lane++)
        start_lane(tables, budget, lane);
}

ALWAYS_INLINE uint32_t turn(const struct lanes *lanes, unsigned lane, uint32_t value)
{
    return (value << lanes->left_turns[lane] & lanes->turn_masks[lane]) +
           (value >> lanes->right_turns[lane]);
}

/* Fills `slots` and `tags`. */
ALWAYS_INLINE void hash_lanes(struct tables *tables, enum budget budget, uint64_t full_pc)
{
    const struct shape *shape = &shapes[budget];
    const struct lanes *lanes = &tables->lanes;
    uint32_t pc = (uint32_t)full_pc, path = (uint32_t)tables->path, rows = shape->row_bits;
    uint32_t row_mask = (1u << rows) - 1, previous[LANES] = {0};
    uint32_t first_short =
        (uint32_t)((full_pc ^ bough_low(path, shape->short_path_bits)) % shape->short_banks);
    uint32_t first_long =
        (uint32_t)((full_pc ^ bough_low(path, shape->long_path_bits)) % shape->long_banks);
    for (unsigned lane = 0; budget == KB_8 && lane < shape->lanes; lane++)
        previous[lane] = tables->folds[0].values[lanes->previous_pairs[lane]];
    for (unsigned lane = 0; lane < LANES; lane++) {
        uint32_t fold = tables->folds[0].values[lane], recent = path & lanes->path_masks[lane];
        uint32_t mix = turn(lanes, lane, (recent & row_mask) ^ turn(lanes, lane, recent >> rows));
        uint32_t row = pc ^ pc >> lanes->pc_shifts[lane] ^ fold ^ mix;
        uint32_t tag = tables->folds[1].values[lane] ^ tables->folds[2].values[lane] << 1;
        if (budget != KB_8) {
            tag ^= pc;
        } else {
            uint32_t seed = previous[lane] << 2 ^ pc ^ pc >> 2 ^ fold;
            tag ^= seed >> 1 ^ (seed & 1) << 10 ^ mix;
            tag ^= tag >> lanes->tag_bits[lane];
            row ^= row >> 7 ^ row >> 14;
        }
        tag &= lanes->tag_masks[lane];
        uint32_t is_long = lanes->is_long[lane];
        uint32_t banks = (shape->long_banks & is_long) | (shape->short_banks & ~is_long);
        uint32_t bank = ((first_long & is_long) | (first_short & ~is_long)) + lanes->ranks[lane];
        bank = MIN(bank, bank - banks) + (shape->short_banks & is_long);
        tables->slots[lane] = bank << rows | ((row ^ (tag & lanes->is_even[lane])) & row_mask);
        tables->tags[lane] = tag;
    }
}

ALWAYS_INLINE struct lookup tables_look_up(struct tables *tables, enum budget budget, uint64_t pc)
{
    hash_lanes(tables, budget, pc);
    uint32_t hits = 0;
#pragma GCC unroll 24
    for (int lane = (int)shapes[budget].lanes - 1; lane >= 0; lane--)
        hits =
            2 * hits + (tables->entries[tables->slots[lane]].tag == (uint16_t)tables->tags[lane]);

    struct lookup found = {.base_index = bough_low(spread(pc), shapes[budget].base_bits)};
    found.base = (uint8_t)(2 * tables->directions[found.base_index] +
                           tables->hysteresis[found.base_index / 4]);
    found.guess = found.by_longest = found.by_alternate = says_taken(found.base);
    found.high = found.base == 0 || found.base == STRONGLY_TAKEN;
    found.low = !found.high;
    if (!hits)
        return found;

    unsigned lane = 31 - __builtin_clz(hits);
    bool alternate_is_sure = found.high;
    hits ^= 1u << lane;
    if (hits) {
        found.alternate = &tables->entries[tables->slots[31 - __builtin_clz(hits)]];
        found.by_alternate = found.alternate->counter >= 0;
        alternate_is_sure = strength(found.alternate) > 1;
    }
    found.hit = &tables->entries[tables->slots[lane]];
    found.hit_table = shapes[budget].in_use[lane];
    found.by_longest = found.hit->counter >= 0;
    found.high = strength(found.hit) == 7;
    found.medium = strength(found.hit) == 5;
    found.low = strength(found.hit) == 1;
    found.prefers_alternate =
        &tables->prefers_alternate[(found.hit_table - 1) / 8 * 2 + alternate_is_sure];
    found.guess =
        found.low && *found.prefers_alternate >= 0 ? found.by_alternate : found.by_longest;
    return found;
}

ALWAYS_INLINE void push_history(struct tables *tables, enum budget budget, uint32_t bits,
                                uint32_t path_bits, unsigned steps)
{
    for (unsigned step = 0; step < steps; step++)
        tables->path = tables->path << 1 ^ bough_low(path_bits >> step, 7);
    tables->path = bough_low(tables->path, budget != KB_8 ? PATH_BITS : 64);
    tables->position -= steps;
    lane_history_push(&tables->history, shapes[budget].lanes, bits, steps);
    for (size_t i = 0; i < COUNT_OF(tables->folds); i++)
        folds_update(&tables->folds[i], &tables->history, steps);
}

/* Every branch, of any kind, enters the histories. */
ALWAYS_INLINE void tables_track(struct tables *tables, enum budget budget,
                                const struct bough_site *site, bool taken, uint64_t target)
{
    uint64_t bits = spread(site->pc) ^ taken, path_bits = spread(site->pc) ^ site->pc >> 4;
    if (site->flags == (BOUGH_CONDITIONAL | BOUGH_INDIRECT) && taken) {
        bits ^= target >> 2;
        path_bits ^= target >> 2 ^ target >> 4;
    }
    if (site->flags == BOUGH_INDIRECT)
        push_history(tables, budget, (uint32_t)bits, (uint32_t)path_bits, 3);
    else
        push_history(tables, budget, (uint32_t)bits, (uint32_t)path_bits, 2);
}

#endif
