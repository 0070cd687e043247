/* TAGE-SC-L's loop predictor, which learns constant trip counts. */
#ifndef BOUGH_PREDICT_TAGE_SC_L_LOOP_H
#define BOUGH_PREDICT_TAGE_SC_L_LOOP_H

#include "predict/tage_sc_l/tables.h"

enum { LOOP_WAYS = 4, LOOP_FIELD_BITS = 10, LOOP_SURE = 15, LOOP_OLDEST = 15, LOOP_FIRST_AGE = 7 };
enum { LOOP_ENTRY_BITS = 3 * LOOP_FIELD_BITS + 4 + 4 + 1, LOOP_TRUST_BITS = 7 };

struct loop_entry {
    uint16_t tag, trip, iteration;
    uint8_t confidence, age;
    bool direction; /* Of every iteration but the last. */
};

struct loops {
    struct loop_entry entries[64 * LOOP_WAYS];
    int8_t trust;
};

/* For each conditional of a block. */
struct loop_keys {
    uint32_t tags[BLOCK], slots[LOOP_WAYS][BLOCK];
};

struct loop_lookup {
    struct loop_entry *entry; /* NULL if no way matched. */
    bool valid, guess;
};

ALWAYS_INLINE unsigned loop_set_bits(enum budget budget)
{
    return (const unsigned[BUDGETS]){1, 3, 6}[budget];
}

ALWAYS_INLINE uint32_t loop_slot(enum budget budget, uint32_t pc, unsigned way)
{
    unsigned bits = loop_set_bits(budget), mask = (1u << bits) - 1;
    return (((pc ^ pc >> 2) & mask) ^ (pc >> bits & mask) >> way) * LOOP_WAYS + way;
}

ALWAYS_INLINE uint16_t loop_tag(enum budget budget, uint32_t pc)
{
    pc >>= loop_set_bits(budget);
    return (pc ^ pc >> LOOP_FIELD_BITS) % (1u << LOOP_FIELD_BITS);
}

ALWAYS_INLINE void pick_loops(struct loop_keys *keys, enum budget budget, uint32_t pc,
                              size_t branch)
{
    keys->tags[branch] = loop_tag(budget, pc);
#pragma GCC unroll 4
    for (unsigned way = 0; way < LOOP_WAYS; way++)
        keys->slots[way][branch] = loop_slot(budget, pc, way);
}

ALWAYS_INLINE struct loop_lookup loops_look_up(struct loops *loops, const struct loop_keys *keys,
                                               size_t branch)
{
    for (unsigned way = 0; way < LOOP_WAYS; way++) {
        struct loop_entry *entry = &loops->entries[keys->slots[way][branch]];
        if (entry->tag == keys->tags[branch])
            return (struct loop_lookup){
                entry, entry->confidence == LOOP_SURE || entry->confidence * entry->trip > 128,
                entry->direction != (entry->iteration + 1 == entry->trip)};
    }
    return (struct loop_lookup){0};
}

ALWAYS_INLINE void count_iteration(struct loop_entry *entry, bool taken)
{
    entry->iteration = (uint16_t)bough_low(entry->iteration + 1, LOOP_FIELD_BITS);
    if (entry->iteration > entry->trip)
        entry->trip = entry->confidence = 0;
    if (taken == entry->direction)
        return;
    if (entry->iteration != entry->trip) {
        entry->confidence = 0;
        entry->trip = entry->trip == 0 ? entry->iteration : 0;
    } else if (entry->trip < 3) {
        *entry = (struct loop_entry){.tag = entry->tag, .direction = taken};
    } else {
        entry->confidence += entry->confidence < LOOP_SURE;
    }
    entry->iteration = 0;
}

ALWAYS_INLINE void loops_update(struct loops *loops, struct tables *tables, enum budget budget,
                                struct loop_lookup found, const struct outcome *outcome)
{
    struct loop_entry *entry = found.entry;
    if (entry && found.valid) {
        if (outcome->final != found.guess)
            bough_signed_train(&loops->trust, LOOP_TRUST_BITS, found.guess == outcome->taken);
        if (found.guess != outcome->taken) {
            *entry = (struct loop_entry){.tag = entry->tag, .direction = entry->direction};
            return;
        }
        if (found.guess != outcome->by_tage || draw(tables, budget) % 8 == 0)
            entry->age += entry->age < LOOP_OLDEST;
    }
    if (entry) {
        count_iteration(entry, outcome->taken);
    } else if (outcome->final != outcome->taken) {
        entry = &loops->entries[loop_slot(budget, (uint32_t)outcome->pc,
                                          draw(tables, budget) % LOOP_WAYS)];
        if (draw(tables, budget) % 4 != 0)
            return;
        if (entry->age > 0)
            entry->age--;
        else
            *entry = (struct loop_entry){.tag = loop_tag(budget, (uint32_t)outcome->pc),
                                         .age = LOOP_FIRST_AGE,
                                         .direction = !outcome->taken};
    }
}

#endif
