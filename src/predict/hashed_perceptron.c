/* The hashed perceptron (Tarjan and Skadron 2005), with O-GEHL's geometric history lengths and
 * adaptive threshold. The defaults are ChampSim's. */
#include "predict/folds.h"
#include "predict/model.h"

enum { BITS, HISTORY, SHIFT, TABLES, SEES };
enum { WEIGHT_BITS = 8, FIRST_THRESHOLD = 10, TALLY_LIMIT = 18, SHORTEST = 3 };
enum { CHAMPSIM_TABLES = 16, CHAMPSIM_HISTORY = 232 };

struct hashed_perceptron {
    const int *values;
    int threshold, tally;
    struct lane_history history;
    struct folds folds;
    int8_t weights[];
};

static bool settle(struct design *design, struct bough_error *error)
{
    (void)error;
    const int *values = design->values;
    design->storage_bits =
        table_size(values[BITS]) * values[TABLES] * WEIGHT_BITS + values[HISTORY];
    design->facts = values[SEES] ? BOUGH_UNCONDITIONALS : 0;
    return true;
}

static unsigned history_length(const int *values, int table)
{
    static const uint8_t champsim[CHAMPSIM_TABLES] = {0,  3,  4,  6,  8,  10,  14,  19,
                                                      26, 36, 49, 67, 91, 125, 170, 232};
    if (values[TABLES] == CHAMPSIM_TABLES && values[HISTORY] == CHAMPSIM_HISTORY)
        return champsim[table];
    return table ? geometric_length(SHORTEST, values[HISTORY], table - 1, values[TABLES] - 1) : 0;
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)error;
    const int *values = design->values;
    struct hashed_perceptron *state =
        allocate(1, sizeof *state + table_size(values[BITS]) * values[TABLES]);
    state->values = values;
    state->threshold = FIRST_THRESHOLD;
    for (int table = 0; table < values[TABLES]; table++) {
        state->history.lengths[table] = history_length(values, table);
        folds_set(&state->folds, table, state->history.lengths[table], values[BITS]);
    }
    return state;
}

/* Returns whether the branch was missed. */
ALWAYS_INLINE bool step(struct hashed_perceptron *state, uint64_t pc, bool taken)
{
    unsigned bits = state->values[BITS], tables = state->values[TABLES];
    uint32_t address = (uint32_t)bough_low(pc >> state->values[SHIFT], bits), indices[LANES];
    for (unsigned table = 0; table < LANES; table++)
        indices[table] = table << bits | (address ^ state->folds.values[table]);
    int sum = 0;
    for (unsigned table = 0; table < tables;
         table++) // NOLINTNEXTLINE(clang-analyzer-core.*): tables <= LANES
        sum += state->weights[indices[table]];
    bool missed = (sum >= 1) != taken;
    if (missed || abs(sum) < state->threshold) {
        for (unsigned table = 0; table < tables; table++)
            bough_signed_train(&state->weights[indices[table]], WEIGHT_BITS, taken);
        state->tally += missed ? 1 : -1;
        state->threshold += state->tally / TALLY_LIMIT;
        state->tally %= TALLY_LIMIT;
    }
    lane_history_push(&state->history, tables, taken, 1);
    folds_update(&state->folds, &state->history, 1);
    return missed;
}

ALWAYS_INLINE size_t hashed_perceptron(struct hashed_perceptron *state,
                                       const struct bough_batch batch, uint32_t *misses)
{
    size_t count = 0;
    for (size_t i = 0; i < batch.count; i++) {
        const struct bough_site *site = site_at(&batch, i);
        bool conditional = site->flags & BOUGH_CONDITIONAL;
        if (conditional || state->values[SEES]) {
            misses[count] = (uint32_t)i;
            count += step(state, site->pc, bough_event_taken(batch.events[i])) & conditional;
        }
    }
    return count;
}

VECTORISED_RUN(run, hashed_perceptron(state, view->batch, misses))

const struct model hashed_perceptron_model = {
    .name = "hashed-perceptron",
    .summary = "a sum of weights, each hashed from a different length of history",
    .keys = {NUMBER_KEY("bits", 12, MAX_FOLD_STEP, 22, "log2 of each table's weights"),
             NUMBER_KEY("history", CHAMPSIM_HISTORY, SHORTEST, MAX_FOLDED_LENGTH,
                        "the longest history"),
             SHIFT_KEY, NUMBER_KEY("tables", CHAMPSIM_TABLES, 2, LANES, "tables of weights"),
             WORD_KEY("sees", "conditionals|all", "the branches that train it")},
    .settle = settle,
    .create = create,
    .run = run,
};
