/* TAGE as first published (Seznec and Michaud 2006), with tables of one size, no path history, and
 * conditionals alone in its history. */
#include "predict/folds.h"
#include "predict/model.h"

enum { BITS, HISTORY, SHIFT, TABLES, MIN_HISTORY, TAG_BITS, BASE_BITS };
enum { COUNTER_BITS = 3, USEFUL_BITS = 2, ALTERNATE_BITS = 4, AGEING_PERIOD = 256 << 10 };

struct entry {
    uint16_t tag_plus_one;
    int8_t counter;
    uint8_t useful;
};

struct tage {
    const int *values;
    struct tage_folds folds;
    uint32_t slots[LANES], tags_plus_one[LANES]; /* Of the branch at hand. */
    uint64_t branches;
    uint32_t random;
    int8_t prefers_alternate;
    uint8_t *base;
    struct entry entries[];
};

static bool settle(struct design *design, struct bough_error *error)
{
    const int *values = design->values;
    design->storage_bits = table_size(values[BITS]) * values[TABLES] *
                               (values[TAG_BITS] + COUNTER_BITS + USEFUL_BITS) +
                           2 * table_size(values[BASE_BITS]) + values[HISTORY] + ALTERNATE_BITS;
    return values[MIN_HISTORY] <= values[HISTORY] ||
           fail(error, "min-history=%d is over history=%d; lower it", values[MIN_HISTORY],
                values[HISTORY]);
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)error;
    const int *values = design->values;
    size_t entries = table_size(values[BITS]) * values[TABLES],
           base = table_size(values[BASE_BITS]);
    struct tage *tage = allocate(1, sizeof *tage + entries * sizeof(struct entry) + base);
    tage->values = values;
    tage->base = memset(tage->entries + entries, WEAKLY_TAKEN, base);
    for (int table = 0; table < values[TABLES]; table++)
        tage_folds_add_table(
            &tage->folds,
            geometric_length(values[MIN_HISTORY], values[HISTORY], table, values[TABLES]),
            values[BITS], values[TAG_BITS]);
    return tage;
}

/* Returns a bit for each table that holds the branch. */
ALWAYS_INLINE uint32_t look_up(struct tage *tage, uint32_t address)
{
    unsigned bits = tage->values[BITS];
    uint32_t mask = (1u << bits) - 1, tag_mask = (1u << tage->values[TAG_BITS]) - 1, hits = 0;
    for (unsigned table = 0; table < LANES; table++) {
        tage->slots[table] =
            table << bits | ((address ^ address >> bits ^ tage->folds.index.values[table]) & mask);
        tage->tags_plus_one[table] =
            ((address ^ tage_folds_tag(&tage->folds, table)) & tag_mask) + 1;
    }
    for (int table = tage->values[TABLES] - 1; table >= 0; table--)
        hits = 2 * hits +
               (tage->entries[tage->slots[table]].tag_plus_one == tage->tags_plus_one[table]);
    return hits;
}

/* Takes a useless entry from `first` up, each being twice as likely as the next. */
static void allocate_entry(struct tage *tage, int first, bool taken)
{
    int chosen = -1;
    for (int table = first; table < tage->values[TABLES]; table++) {
        if (tage->entries[tage->slots[table]].useful != 0)
            continue;
        chosen = table;
        tage->random = tage->random * 1664525 + 1013904223;
        if (tage->random >> 31)
            break;
    }
    if (chosen >= 0)
        tage->entries[tage->slots[chosen]] =
            (struct entry){(uint16_t)tage->tags_plus_one[chosen], taken ? 0 : -1, 0};
    for (int table = first; chosen < 0 && table < tage->values[TABLES]; table++)
        tage->entries[tage->slots[table]].useful--;
}

static void age_entries(struct tage *tage)
{
    uint8_t kept = tage->branches / AGEING_PERIOD % 2 ? 1 : 2;
    for (size_t i = 0; i < table_size(tage->values[BITS]) * tage->values[TABLES]; i++)
        tage->entries[i].useful &= kept;
}

ALWAYS_INLINE bool step(struct tage *tage, uint64_t address, bool taken)
{
    uint32_t hits = look_up(tage, (uint32_t)address);
    uint8_t *base = &tage->base[bough_low(address, tage->values[BASE_BITS])];
    bool guess = says_taken(*base);
    int provider = hits ? 31 - __builtin_clz(hits) : -1;
    if (hits) {
        uint32_t others = hits ^ 1u << provider;
        struct entry *entry = &tage->entries[tage->slots[provider]];
        bool alternate =
            others ? tage->entries[tage->slots[31 - __builtin_clz(others)]].counter >= 0 : guess;
        bool own = entry->counter >= 0, weak = entry->counter == 0 || entry->counter == -1;
        guess = weak && tage->prefers_alternate >= 0 ? alternate : own;
        if (own != alternate) {
            bough_counter_train(&entry->useful, USEFUL_BITS, own == taken);
            if (weak)
                bough_signed_train(&tage->prefers_alternate, ALTERNATE_BITS, alternate == taken);
        }
        bough_signed_train(&entry->counter, COUNTER_BITS, taken);
    } else {
        train(base, taken);
    }
    if (guess != taken)
        allocate_entry(tage, provider + 1, taken);
    if (++tage->branches % AGEING_PERIOD == 0)
        age_entries(tage);
    tage_folds_push(&tage->folds, taken, 1);
    return guess;
}

ALWAYS_INLINE size_t run_tage(struct tage *tage, const struct view *view, uint32_t *misses)
{
    size_t count = 0;
    for (size_t i = 0; i < view->count; i++) {
        bool taken = view_taken(view, i);
        count = note_miss(misses, count, view, i,
                          step(tage, view->pcs[i] >> tage->values[SHIFT], taken) != taken);
    }
    return count;
}

VECTORISED_RUN(run, run_tage(state, view, misses))

const struct model tage_model = {
    .name = "tage",
    .summary = "tagged tables with geometric history lengths",
    .keys = {NUMBER_KEY("bits", 10, MAX_FOLD_STEP, 20, "log2 of each tagged table's entries"),
             NUMBER_KEY("history", 300, 1, MAX_FOLDED_LENGTH, "the longest history"), SHIFT_KEY,
             NUMBER_KEY("tables", 8, 1, LANES, "tagged tables"),
             NUMBER_KEY("min-history", 4, 1, MAX_FOLDED_LENGTH, "the shortest history"),
             NUMBER_KEY("tag-bits", 11, MAX_FOLD_STEP + 1, 15, "bits of a tag"),
             NUMBER_KEY("base-bits", 13, 0, MAX_TABLE_BITS, "log2 of the base counters")},
    .settle = settle,
    .create = create,
    .run = run,
};
