/* TAGE-SC-L's tagged tables, and how a branch is looked up in them. */
#ifndef BOUGH_PREDICT_TAGE_SC_L_TABLES_H
#define BOUGH_PREDICT_TAGE_SC_L_TABLES_H

#include "predict/tage_sc_l/hashing.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

struct entry {
    uint16_t tag;
    int8_t counter;
    uint8_t useful;
};

struct tables {
    struct lanes lanes;
    const struct hashes *hashes; /* Of the branch at hand. */
    uint32_t random;
    int tick;
    int8_t prefers_alternate[2 * (MAX_TABLE / 8 + 1)];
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
    int strength; /* Of the counter that matched longest. */
};

struct outcome {
    uint64_t pc;
    bool taken, by_tage, final;
};

enum { WEAK = 1, FAIRLY_SURE = 5, SURE = 7 };

ALWAYS_INLINE int strength(const struct entry *entry)
{
    return abs(2 * entry->counter + 1);
}

/* Exact counts need each draw made at the same point as in the contest program. */
ALWAYS_INLINE uint32_t draw(struct tables *tables, enum budget budget)
{
    uint32_t value = (tables->random + 1) ^ tables->hashes->path;
    value = ((uint32_t)((int32_t)value >> 21) + (value << 11)) ^ tables->hashes->position;
    value = (uint32_t)((int32_t)value >> 10) + (value << 22);
    return tables->random =
               budget != KB_8 ? value
                              : value ^ tables->hashes->tags[tables->lanes.place_of[RANDOM_TABLE]];
}

static inline void tables_start(struct tables *tables, enum budget budget)
{
    memset(tables->hysteresis, 1, sizeof tables->hysteresis);
    lanes_start(&tables->lanes, budget);
}

/* A bit for each of two vectors' tags that is the wanted one. */
ALWAYS_INLINE uint32_t equal_tags(const short_vector *tags, const short_vector *wanted)
{
    short_vector low = (short_vector)(tags[0] == wanted[0]),
                 high = (short_vector)(tags[1] == wanted[1]);
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16((__m128i)low, (__m128i)high));
#else
    uint32_t bits = 0;
    for (unsigned i = 0; i < VECTOR_LANES; i++)
        bits |= (low[i] & 1u << i) | (high[i] & 1u << i) << VECTOR_LANES;
    return bits;
#endif
}

/* A bit for each place whose entry has the branch's tag. */
ALWAYS_INLINE uint32_t find_hits(const struct tables *tables, enum budget budget,
                                 const struct hashes *hashes)
{
    short_vector tags[PLACES / VECTOR_LANES] = {0};
    uint32_t in_use = 0;
#pragma GCC unroll 32
    for (unsigned place = 0; place < PLACES; place++) {
        if (shapes[budget].table_at[place] == 0)
            continue;
        tags[place / VECTOR_LANES][place % VECTOR_LANES] =
            tables->entries[hashes->slots[place]].tag;
        in_use |= 1u << place;
    }
    const short_vector *wanted = (const short_vector *)hashes->tags;
    return (equal_tags(tags, wanted) | equal_tags(tags + 2, wanted + 2) << 2 * VECTOR_LANES) &
           in_use;
}

ALWAYS_INLINE struct lookup tables_look_up(struct tables *tables, enum budget budget, uint64_t pc,
                                           const struct hashes *hashes)
{
    tables->hashes = hashes;
    uint32_t hits = find_hits(tables, budget, hashes);
    struct lookup found = {.base_index = bough_low(spread(pc), shapes[budget].base_bits)};
    found.base = (uint8_t)(2 * tables->directions[found.base_index] +
                           tables->hysteresis[found.base_index / 4]);
    found.guess = found.by_longest = found.by_alternate = says_taken(found.base);
    found.strength = (const uint8_t[]){SURE, WEAK, WEAK, SURE}[found.base];
    if (!hits)
        return found;

    unsigned place = 31 - __builtin_clz(hits);
    bool alternate_is_sure = found.strength == SURE;
    hits ^= 1u << place;
    if (hits) {
        found.alternate = &tables->entries[hashes->slots[31 - __builtin_clz(hits)]];
        found.by_alternate = found.alternate->counter >= 0;
        alternate_is_sure = strength(found.alternate) != WEAK;
    }
    found.hit = &tables->entries[hashes->slots[place]];
    found.hit_table = shapes[budget].table_at[place];
    found.by_longest = found.hit->counter >= 0;
    found.strength = strength(found.hit);
    found.guess = found.by_longest;
    if (found.strength == WEAK) {
        found.prefers_alternate =
            &tables->prefers_alternate[(found.hit_table - 1) / 8 * 2 + alternate_is_sure];
        found.guess = *found.prefers_alternate >= 0 ? found.by_alternate : found.by_longest;
    }
    return found;
}

#endif
