/* The sizes of TAGE-SC-L's tagged tables. In this folder, `budget` is always a constant. */
#ifndef BOUGH_PREDICT_TAGE_SC_L_SHAPES_H
#define BOUGH_PREDICT_TAGE_SC_L_SHAPES_H

#include "predict/model.h"

/* The largest is the 64 KB design with larger tables. */
enum budget { KB_8, KB_64, KB_192, BUDGETS };

enum { MAX_TABLE = 36, MAX_ENTRIES = 30 << 11, MAX_BASE = 1 << 18, PATH_BITS = 27 };
enum { LONG_TAG_EXTRA_BITS = 4, COUNTER_BITS = 3, ALTERNATE_BITS = 5 };
enum { RANDOM_TABLE = 13 }; /* Its tag stirs the 8 KB design's random numbers. */

/* Each history length in use has a vector lane, in rising order, and its two tables have a *place*
 * each: the lane's low half and its high half. */
enum { LANES = 16, PLACES = 2 * LANES };

/* Tables count from 1, and 2p - 1 and 2p share a history length. The short ones share one pool of
 * banks and the long ones another. */
struct shape {
    unsigned tables, last_short_table;
    unsigned row_bits, base_bits, useful_bits, short_tag_bits;
    unsigned short_banks, long_banks;
    unsigned short_path_bits, long_path_bits; /* Of the path, for picking the first bank. */
    uint8_t table_at[PLACES];                 /* 0 where the table is not in use. */
    uint16_t lengths[MAX_TABLE / 2];
};

/* The contest program meant 54 bits of long path, and its shift wrapped. */
#define LARGER_SHAPE                                                                               \
    .tables = 36, .last_short_table = 12, .useful_bits = 1, .short_banks = 10, .long_banks = 20,   \
    .short_path_bits = 6, .long_path_bits = 22,                                                    \
    .table_at = {0,  2,  0,  6,  9, 10, 11, 12, 13, 14, 15, 16, 17, 18,                            \
                 19, 20, 21, 22, 0, 24, 0,  26, 0,  28, 0,  32, 0,  36},                           \
    .lengths = {                                                                                   \
        6, 9, 12, 18, 26, 37, 54, 78, 112, 161, 232, 335, 482, 695, 1002, 1444, 2081, 3000}

static const struct shape shapes[BUDGETS] = {
    {.tables = 30,
     .last_short_table = 10,
     .row_bits = 7,
     .base_bits = 12,
     .useful_bits = 2,
     .short_tag_bits = 8,
     .short_banks = 9,
     .long_banks = 17,
     .short_path_bits = 4,
     .long_path_bits = 29,
     .table_at = {0,  2,  0,  4,  0,  6, 7,  8, 9,  10, 11, 12, 13, 14, 15,
                  16, 17, 18, 19, 20, 0, 22, 0, 24, 0,  26, 0,  28, 0,  30},
     .lengths = {4, 6, 9, 13, 19, 29, 43, 63, 94, 139, 206, 306, 454, 674, 1000}},
    {LARGER_SHAPE, .row_bits = 10, .base_bits = 13, .short_tag_bits = 8},
    {LARGER_SHAPE, .row_bits = 11, .base_bits = 18, .short_tag_bits = 10},
};

/* So many conditionals are hashed before any of them is predicted. */
enum { BLOCK = 64 };

ALWAYS_INLINE uint64_t spread(uint64_t pc)
{
    return pc ^ pc >> 2;
}

#endif
