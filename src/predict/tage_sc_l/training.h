/* How TAGE-SC-L's tagged tables learn: allocation after a miss, ageing, and the counters. */
#ifndef BOUGH_PREDICT_TAGE_SC_L_TRAINING_H
#define BOUGH_PREDICT_TAGE_SC_L_TRAINING_H

#include "predict/tage_sc_l/tables.h"

enum { MAX_ALLOCATIONS = 2, TICK_LIMIT = 1024 };

struct allocation {
    bool taken;
    int successes, penalty;
};

/* Whether an entry gives way. One that does not is worn down, or adds to the penalty. */
static inline bool gives_way(struct tables *tables, enum budget budget, struct entry *entry,
                             int *penalty)
{
    if (budget != KB_8) {
        if (entry->useful == 0 && strength(entry) <= 3)
            return true;
        if (entry->useful == 0)
            bough_signed_train(&entry->counter, COUNTER_BITS, entry->counter < 0);
        *penalty += entry->useful;
        return false;
    }
    if (entry->useful == 0) {
        entry->useful = draw(tables, budget) % 32 == 0;
        return true;
    }
    bool fragile = entry->useful == 1 && strength(entry) == WEAK;
    *penalty += fragile ? 1 : 2;
    if (fragile && draw(tables, budget) % 8 == 0)
        entry->useful = 0;
    return false;
}

static inline bool try_table(struct tables *tables, enum budget budget, unsigned table,
                             struct allocation *tally)
{
    if (tables->lanes.place_of[table] == NO_PLACE)
        return false;
    uint8_t place = (uint8_t)tables->lanes.place_of[table];
    struct entry *entry = &tables->entries[tables->hashes->slots[place]];
    if (!gives_way(tables, budget, entry, &tally->penalty))
        return false;
    entry->tag = tables->hashes->tags[place];
    entry->counter = tally->taken ? 0 : -1;
    tally->successes++;
    return true;
}

static inline void allocate_entries(struct tables *tables, enum budget budget, unsigned hit_table,
                                    bool taken)
{
    struct allocation tally = {.taken = taken};
    unsigned pairs_ahead = draw(tables, budget) % 128 < 32 ? 2 : 1;
    unsigned below = ((hit_table + 2 * pairs_ahead - 1) & ~1u) | (draw(tables, budget) & 1);
    for (; below < shapes[budget].tables && tally.successes < MAX_ALLOCATIONS; below += 2) {
        if (budget == KB_8 && tables->lanes.place_of[below + 1] == NO_PLACE)
            continue;
        bool succeeded = try_table(tables, budget, below + 1, &tally);
        below += succeeded ? 2 : 0;
        if (tally.successes < MAX_ALLOCATIONS && !(budget != KB_8 && succeeded))
            below += try_table(tables, budget, (below ^ 1) + 1, &tally) ? 2 : 0;
    }
    tables->tick += tally.penalty - (budget != KB_8 ? 2 : 5) * tally.successes;
    tables->tick = MAX(tables->tick, 0);
    if (tables->tick < TICK_LIMIT)
        return;
    tables->tick = 0;
    size_t entries = (size_t)(shapes[budget].short_banks + shapes[budget].long_banks)
                     << shapes[budget].row_bits;
    for (size_t i = 0; i < entries; i++)
        tables->entries[i].useful -= tables->entries[i].useful > 0;
}

ALWAYS_INLINE void train_base(struct tables *tables, const struct lookup *found, bool taken)
{
    uint8_t value = found->base;
    train(&value, taken);
    tables->directions[found->base_index] = value >> 1;
    tables->hysteresis[found->base_index / 4] = value & 1;
}

ALWAYS_INLINE void train_hit(struct tables *tables, enum budget budget, const struct lookup *found,
                             bool taken)
{
    struct entry *hit = found->hit, *alternate = found->alternate;
    bool right = found->by_longest == taken, alternate_right = found->by_alternate == taken;
    if (found->strength == WEAK && !right && alternate) {
        bool was_weak = strength(alternate) == WEAK;
        bough_signed_train(&alternate->counter, COUNTER_BITS, taken);
        if (budget == KB_8 && (was_weak || strength(alternate) == WEAK))
            alternate->useful = 0;
    } else if (found->strength == WEAK && !right) {
        train_base(tables, found, taken);
    }
    if (found->strength != SURE || !right) {
        bough_signed_train(&hit->counter, COUNTER_BITS, taken);
        if (strength(hit) == WEAK || (budget == KB_8 && found->strength == WEAK))
            hit->useful = 0;
    }
    if (hit->useful == 1 && alternate && strength(alternate) == SURE && alternate_right && right)
        hit->useful = 0;
    if (right && !alternate_right)
        bough_counter_train(&hit->useful, shapes[budget].useful_bits, true);
}

ALWAYS_INLINE void tables_update(struct tables *tables, enum budget budget,
                                 const struct lookup *found, const struct outcome *outcome)
{
    bool taken = outcome->taken;
    bool allocates = found->guess != taken && found->hit_table < shapes[budget].tables;
    if (found->hit && found->strength == WEAK) {
        allocates &= found->by_longest != taken;
        if (found->by_longest != found->by_alternate)
            bough_signed_train(found->prefers_alternate, ALTERNATE_BITS,
                               found->by_alternate == taken);
    }
    if (outcome->final == taken)
        allocates &= draw(tables, budget) % 32 == 0;
    if (allocates)
        allocate_entries(tables, budget, found->hit_table, taken);
    if (found->hit)
        train_hit(tables, budget, found, taken);
    else
        train_base(tables, found, taken);
}

#endif
