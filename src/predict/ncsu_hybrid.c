/* The hybrid of NCSU's ECE 463/563, in which only the chosen part trains. */
#include "predict/model.h"

enum { CHOOSER_BITS, BITS, HISTORY, BIMODAL_BITS };
enum { ALIGNMENT_BITS = 2 };

struct ncsu_hybrid {
    const int *values;
    uint64_t history; /* The newest outcome at the top bit of gshare's index. */
    uint8_t *gshare, *bimodal;
    uint8_t choosers[];
};

static bool settle(struct design *design, struct bough_error *error)
{
    const int *values = design->values;
    design->storage_bits = 2 * (table_size(values[CHOOSER_BITS]) + table_size(values[BITS]) +
                                table_size(values[BIMODAL_BITS])) +
                           values[HISTORY];
    return values[HISTORY] <= values[BITS] ||
           fail(error, "history=%d does not fit in an index of bits=%d; raise bits",
                values[HISTORY], values[BITS]);
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)error;
    const int *values = design->values;
    size_t choosers = table_size(values[CHOOSER_BITS]), gshare = table_size(values[BITS]);
    size_t bimodal = table_size(values[BIMODAL_BITS]);
    struct ncsu_hybrid *state = allocate(1, sizeof *state + choosers + gshare + bimodal);
    state->values = values;
    memset(state->choosers, WEAKLY_NOT_TAKEN, choosers);
    state->gshare = memset(state->choosers + choosers, WEAKLY_TAKEN, gshare + bimodal);
    state->bimodal = state->gshare + gshare;
    return state;
}

static size_t run(void *opaque, const struct view *view, uint32_t *misses)
{
    struct ncsu_hybrid *state = opaque;
    int bits = state->values[BITS];
    uint64_t gshare_mask = low_mask(bits), bimodal_mask = low_mask(state->values[BIMODAL_BITS]);
    uint64_t chooser_mask = low_mask(state->values[CHOOSER_BITS]), history = state->history;
    uint64_t kept = ~low_mask(bits - state->values[HISTORY]);
    size_t count = 0;
    for (size_t i = 0, total = view->count; i < total; i++) {
        bool taken = view_taken(view, i);
        uint64_t address = view->pcs[i] >> ALIGNMENT_BITS;
        uint8_t *gshare = &state->gshare[(address ^ (history & kept)) & gshare_mask];
        uint8_t *bimodal = &state->bimodal[address & bimodal_mask];
        uint8_t *chooser = &state->choosers[address & chooser_mask];
        uint8_t *chosen = says_taken(*chooser) ? gshare : bimodal;
        count = note_miss(misses, count, view, i, says_taken(*chosen) != taken);
        if (says_taken(*gshare) != says_taken(*bimodal))
            train(chooser, says_taken(*gshare) == taken);
        train(chosen, taken);
        history = (history | (uint64_t)taken << bits) >> 1;
    }
    state->history = history;
    return count;
}

const struct model ncsu_hybrid_model = {
    .name = "ncsu-hybrid",
    .summary = "NCSU ECE 463/563's: only the chosen part trains",
    .keys = {NUMBER_KEY("chooser-bits", 8, 0, MAX_TABLE_BITS, "K: log2 of the choosers"),
             NUMBER_KEY("bits", 14, 0, MAX_TABLE_BITS, "M1: log2 of gshare's counters"),
             NUMBER_KEY("history", 10, 0, MAX_TABLE_BITS, "N: bits of history"),
             NUMBER_KEY("bimodal-bits", 5, 0, MAX_TABLE_BITS, "M2: log2 of bimodal's counters")},
    .settle = settle,
    .create = create,
    .run = run,
};
