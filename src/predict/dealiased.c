/* gshare with less harmful aliasing: agree (Sprangle and others 1997), bi-mode (Lee, Chen and Mudge
 * 1997) and YAGS (Eden and Mudge 1998). Each has a table indexed by address, and one or two indexed
 * as gshare is. */
#include "predict/model.h"

enum { BITS, HISTORY, SHIFT, INIT, WIDTH, ADDRESS_BITS, TAG_BITS };
enum bias { BIAS_UNSET, BIAS_TAKEN, BIAS_NOT_TAKEN };

struct exception {
    uint16_t tag_plus_one;
    uint8_t counter;
};

struct dealiased {
    uint64_t mask, history_mask, address_mask, tag_mask;
    unsigned shift, width;
    uint8_t *by_address;
    uint8_t *counters;            /* Bi-mode: the not-taken table, then the taken one. */
    struct exception *exceptions; /* YAGS: those to a not-taken choice, then to a taken one. */
};

static bool settle(struct design *design, struct bough_error *error)
{
    int *values = design->values;
    bool is_yags = design->model == &yags_model;
    if (values[HISTORY] == DERIVED)
        values[HISTORY] = values[BITS];
    if (values[ADDRESS_BITS] == DERIVED)
        values[ADDRESS_BITS] = is_yags ? MIN(values[BITS] + 2, MAX_TABLE_BITS) : values[BITS];
    bool is_agree = design->model == &agree_model;
    uint64_t per_index =
        is_agree ? values[WIDTH] : 2 * (values[WIDTH] + (is_yags ? 1 + values[TAG_BITS] : 0));
    design->storage_bits = per_index * table_size(values[BITS]) +
                           (is_agree ? 2 : values[WIDTH]) * table_size(values[ADDRESS_BITS]) +
                           MIN(values[HISTORY], values[BITS]);
    return settle_init(&values[INIT], values[WIDTH], error);
}

static inline uint8_t weakly(const struct dealiased *state, bool taken)
{
    return (uint8_t)((1 << (state->width - 1)) - !taken);
}

static uint8_t *filled(size_t size, int value)
{
    return memset(allocate(size, 1), value, size);
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)error;
    const int *values = design->values;
    size_t size = table_size(values[BITS]);
    bool is_agree = design->model == &agree_model;
    struct dealiased *state = allocate(1, sizeof *state);
    *state = (struct dealiased){
        .mask = low_mask(values[BITS]),
        .history_mask = low_mask(values[HISTORY]),
        .address_mask = low_mask(values[ADDRESS_BITS]),
        .tag_mask = low_mask(values[TAG_BITS]),
        .shift = values[SHIFT],
        .width = values[WIDTH],
        .by_address =
            filled(table_size(values[ADDRESS_BITS]), is_agree ? BIAS_UNSET : values[INIT]),
    };
    if (is_agree)
        state->counters = filled(size, values[INIT]);
    else if (design->model == &bimode_model)
        state->counters = memset(filled(2 * size, weakly(state, true)), weakly(state, false), size);
    else
        state->exceptions = allocate(2 * size, sizeof *state->exceptions);
    return state;
}

static void destroy(void *opaque)
{
    struct dealiased *state = opaque;
    free(state->by_address);
    free(state->counters);
    free(state->exceptions);
    free(state);
}

/* These three predict one branch, learn its outcome, and return the prediction. */
typedef bool step_function(const struct dealiased *state, uint64_t address, size_t index,
                           bool taken);

static inline bool step_agree(const struct dealiased *state, uint64_t address, size_t index,
                              bool taken)
{
    uint8_t *bias = &state->by_address[address & state->address_mask];
    bool guess =
        (*bias != BIAS_NOT_TAKEN) == bough_counter_taken(state->counters[index], state->width);
    if (*bias == BIAS_UNSET)
        *bias = taken ? BIAS_TAKEN : BIAS_NOT_TAKEN;
    bough_counter_train(&state->counters[index], state->width, (*bias == BIAS_TAKEN) == taken);
    return guess;
}

/* A choice that was wrong stays as it is if the table that it chose made up for it. */
static inline void train_choice(const struct dealiased *state, uint8_t *choice, bool guess,
                                bool taken)
{
    if (bough_counter_taken(*choice, state->width) == taken || guess != taken)
        bough_counter_train(choice, state->width, taken);
}

static inline bool step_bimode(const struct dealiased *state, uint64_t address, size_t index,
                               bool taken)
{
    uint8_t *choice = &state->by_address[address & state->address_mask];
    uint8_t *counter =
        &state->counters[bough_counter_taken(*choice, state->width) * (state->mask + 1) + index];
    bool guess = bough_counter_taken(*counter, state->width);
    bough_counter_train(counter, state->width, taken);
    train_choice(state, choice, guess, taken);
    return guess;
}

static inline bool step_yags(const struct dealiased *state, uint64_t address, size_t index,
                             bool taken)
{
    uint8_t *choice = &state->by_address[address & state->address_mask];
    bool guess = bough_counter_taken(*choice, state->width);
    struct exception *entry = &state->exceptions[guess * (state->mask + 1) + index];
    uint16_t tag_plus_one = (uint16_t)((address & state->tag_mask) + 1);
    if (entry->tag_plus_one == tag_plus_one) {
        guess = bough_counter_taken(entry->counter, state->width);
        bough_counter_train(&entry->counter, state->width, taken);
    } else if (guess != taken) {
        *entry = (struct exception){tag_plus_one, weakly(state, taken)};
    }
    train_choice(state, choice, guess, taken);
    return guess;
}

ALWAYS_INLINE size_t run(step_function *step, const struct dealiased *shared,
                         const struct view *view, uint32_t *misses)
{
    const struct dealiased state = *shared;
    size_t count = 0;
    for (size_t i = 0, total = view->count; i < total; i++) {
        uint64_t address = view->pcs[i] >> state.shift;
        size_t index = (address ^ (view->histories[i] & state.history_mask)) & state.mask;
        bool taken = view_taken(view, i);
        count = note_miss(misses, count, view, i, step(&state, address, index, taken) != taken);
    }
    return count;
}

VECTORISED_RUN(run_agree, run(step_agree, state, view, misses))
VECTORISED_RUN(run_bimode, run(step_bimode, state, view, misses))
VECTORISED_RUN(run_yags, run(step_yags, state, view, misses))

const struct model agree_model = {
    .name = "agree",
    .summary = "gshare that predicts whether a branch repeats its first outcome",
    .keys = {BITS_KEY(12), HISTORY_KEY, SHIFT_KEY, INIT_KEY("first value of a counter"), WIDTH_KEY,
             NUMBER_KEY("bias-bits", DERIVED, 0, MAX_TABLE_BITS,
                        "log2 of the bias bits; by default, bits")},
    .settle = settle,
    .create = create,
    .destroy = destroy,
    .run = run_agree,
};

const struct model bimode_model = {
    .name = "bimode",
    .summary = "a gshare for mostly taken branches, and one for the others",
    .keys = {BITS_KEY(12), HISTORY_KEY, SHIFT_KEY, INIT_KEY("first value of a choice counter"),
             WIDTH_KEY,
             NUMBER_KEY("choice-bits", DERIVED, 0, MAX_TABLE_BITS,
                        "log2 of the choices; by default, bits")},
    .settle = settle,
    .create = create,
    .destroy = destroy,
    .run = run_bimode,
};

const struct model yags_model = {
    .name = "yags",
    .summary = "bimodal, and two tagged caches of its exceptions",
    .keys = {NUMBER_KEY("bits", 10, 0, 24, "log2 of each cache's entries"), HISTORY_KEY, SHIFT_KEY,
             INIT_KEY("first value of a choice counter"), WIDTH_KEY,
             NUMBER_KEY("choice-bits", DERIVED, 0, MAX_TABLE_BITS,
                        "log2 of the choices; by default, bits + 2"),
             NUMBER_KEY("tag-bits", 6, 0, 15, "bits of a tag")},
    .settle = settle,
    .create = create,
    .destroy = destroy,
    .run = run_yags,
};
