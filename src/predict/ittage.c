/* ITTAGE (Seznec and Michaud 2006, Seznec 2011): TAGE with a target in each entry. Its tables are
 * of one size, and hold whole targets. */
#include "predict/folds.h"
#include "predict/model.h"

enum { BITS, HISTORY, TABLES, MIN_HISTORY, TAG_BITS, BASE_BITS };
enum { TARGET_BITS = 64, CONFIDENCE_BITS = 2, ALTERNATE_BITS = 4, TICK_BITS = 8 };
enum { MAX_ALLOCATIONS = 2, STEPS_PER_TARGET = 2 };

struct entry {
    uint64_t target;
    uint16_t tag_plus_one;
    uint8_t confidence;
    bool useful;
};

struct ittage {
    const int *values;
    struct tage_folds folds;
    uint32_t slots[LANES], tags_plus_one[LANES]; /* Of the branch at hand. */
    uint8_t tick;                                /* Failed allocations, less successful ones. */
    int8_t prefers_alternate;
    struct entry *base;
    struct entry entries[];
};

static bool settle(struct design *design, struct bough_error *error)
{
    const int *values = design->values;
    uint64_t entry_bits = TARGET_BITS + CONFIDENCE_BITS;
    design->storage_bits =
        table_size(values[BITS]) * values[TABLES] * (entry_bits + values[TAG_BITS] + 1) +
        table_size(values[BASE_BITS]) * entry_bits + values[HISTORY] + ALTERNATE_BITS + TICK_BITS;
    design->required_facts = BOUGH_TARGETS | BOUGH_UNCONDITIONALS;
    design->ignores_histories = true;
    return values[MIN_HISTORY] <= values[HISTORY] ||
           fail(error, "min-history=%d is over history=%d; lower it", values[MIN_HISTORY],
                values[HISTORY]);
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)error;
    const int *values = design->values;
    size_t tagged = table_size(values[BITS]) * values[TABLES];
    struct ittage *ittage = allocate(1, sizeof *ittage + (tagged + table_size(values[BASE_BITS])) *
                                                             sizeof(struct entry));
    ittage->values = values;
    ittage->base = ittage->entries + tagged;
    for (int table = 0; table < values[TABLES]; table++)
        tage_folds_add_table(
            &ittage->folds,
            geometric_length(values[MIN_HISTORY], values[HISTORY], table, values[TABLES]),
            values[BITS], values[TAG_BITS]);
    return ittage;
}

/* Every bit of an address counts, however instructions are aligned. */
ALWAYS_INLINE uint32_t scramble(uint64_t address)
{
    return (uint32_t)((address ^ address >> 7) * 0x9e3779b97f4a7c15 >> 32);
}

/* Returns a bit for each table that holds the branch. */
ALWAYS_INLINE uint32_t look_up(struct ittage *ittage, uint32_t key)
{
    unsigned bits = ittage->values[BITS];
    uint32_t mask = (1u << bits) - 1, tag_mask = (1u << ittage->values[TAG_BITS]) - 1, hits = 0;
    for (int table = ittage->values[TABLES] - 1; table >= 0; table--) {
        uint32_t slot =
            (uint32_t)table << bits | ((key ^ ittage->folds.index.values[table]) & mask);
        uint32_t tag = key >> 17 ^ tage_folds_tag(&ittage->folds, table);
        ittage->slots[table] = slot;
        ittage->tags_plus_one[table] = (tag & tag_mask) + 1;
        hits = 2 * hits + (ittage->entries[slot].tag_plus_one == ittage->tags_plus_one[table]);
    }
    return hits;
}

/* Takes entries that are of no use, from table `first` up, and never in neighbouring tables. */
static void allocate_entries(struct ittage *ittage, int first, uint64_t target)
{
    int made = 0;
    for (int table = first; table < ittage->values[TABLES] && made < MAX_ALLOCATIONS; table++) {
        struct entry *entry = &ittage->entries[ittage->slots[table]];
        bough_counter_train(&ittage->tick, TICK_BITS, entry->useful);
        if (entry->useful)
            continue;
        *entry = (struct entry){target, (uint16_t)ittage->tags_plus_one[table], 0, false};
        made++;
        table++;
    }
    if (ittage->tick < (1 << TICK_BITS) - 1)
        return;
    ittage->tick = 0;
    for (struct entry *entry = ittage->entries; entry < ittage->base; entry++)
        entry->useful = false;
}

/* A target gives way only when there is no confidence left in it. */
ALWAYS_INLINE void train_entry(struct entry *entry, uint64_t target)
{
    if (entry->target != target && entry->confidence == 0)
        entry->target = target;
    else
        bough_counter_train(&entry->confidence, CONFIDENCE_BITS, entry->target == target);
}

ALWAYS_INLINE struct entry *longest_hit(struct ittage *ittage, uint32_t hits, struct entry *base)
{
    return hits ? &ittage->entries[ittage->slots[31 - __builtin_clz(hits)]] : base;
}

/* Predicts an indirect branch, learns its target, and returns the prediction. */
ALWAYS_INLINE uint64_t step(struct ittage *ittage, uint64_t pc, uint64_t target)
{
    uint32_t key = scramble(pc), hits = look_up(ittage, key);
    int table = hits ? 31 - __builtin_clz(hits) : -1;
    struct entry *base = &ittage->base[bough_low(key, ittage->values[BASE_BITS])];
    struct entry *provider = longest_hit(ittage, hits, base);
    struct entry *alternate = longest_hit(ittage, hits ? hits ^ 1u << table : 0, base);
    bool is_weak = provider->confidence == 0;
    uint64_t guess = (is_weak && ittage->prefers_alternate >= 0 ? alternate : provider)->target;
    bool right = provider->target == target;
    if (right != (alternate->target == target)) {
        provider->useful = right;
        if (is_weak)
            bough_signed_train(&ittage->prefers_alternate, ALTERNATE_BITS, !right);
    }
    if (guess != target && !right)
        allocate_entries(ittage, table + 1, target);
    if (is_weak && alternate != provider)
        train_entry(alternate, target);
    train_entry(provider, target);
    return guess;
}

/* The history takes a conditional's outcome, and a hash of any call or indirect jump. */
ALWAYS_INLINE size_t run_ittage(struct ittage *ittage, const struct bough_batch *batch,
                                uint32_t *misses)
{
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct bough_site *site = site_at(batch, i);
        bool taken = bough_event_taken(batch->events[i]);
        if (scope_includes(SCORES_INDIRECT, site, taken)) {
            misses[count] = (uint32_t)i;
            count += step(ittage, site->pc, batch->targets[i]) != batch->targets[i];
            uint32_t bits = scramble(batch->targets[i]) >> 24;
            for (int part = 0; part < STEPS_PER_TARGET; part++, bits >>= MAX_FOLD_STEP)
                tage_folds_push(&ittage->folds, bits, MAX_FOLD_STEP);
        } else if (site->flags & BOUGH_CONDITIONAL) {
            tage_folds_push(&ittage->folds, taken, 1);
        } else if (site->kind == BOUGH_CALL) {
            tage_folds_push(&ittage->folds, scramble(site->pc) >> 24, MAX_FOLD_STEP);
        }
    }
    return count;
}

VECTORISED_RUN(run, run_ittage(state, &view->batch, misses))

const struct model ittage_model = {
    .name = "ittage",
    .summary = "targets of indirect jumps and calls, from tagged tables with geometric histories",
    .keys = {NUMBER_KEY("bits", 9, MAX_FOLD_STEP, 17, "log2 of each tagged table's entries"),
             NUMBER_KEY("history", 640, 1, MAX_FOLDED_LENGTH, "the longest history, in bits"),
             NUMBER_KEY("tables", 10, 1, LANES, "tagged tables"),
             NUMBER_KEY("min-history", 6, 1, MAX_FOLDED_LENGTH, "the shortest history"),
             NUMBER_KEY("tag-bits", 13, MAX_FOLD_STEP + 1, 15, "bits of a tag"),
             NUMBER_KEY("base-bits", 10, 0, 20, "log2 of the entries indexed by address alone")},
    .scope = SCORES_INDIRECT,
    .settle = settle,
    .create = create,
    .run = run,
};
