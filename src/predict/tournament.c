/* A local and a global predictor, chosen between by global history (Kessler 1999). */
#include "predict/model.h"

enum { HISTORY, LOCAL_HISTORY, REGISTERS, SHIFT, LOCAL_COUNTER, WIDTH };
enum { MAX_BITS = 24 };

struct tournament {
    const int *values;
    uint8_t *global, *choosers, *local;
    uint32_t registers[];
};

static bool settle(struct design *design, struct bough_error *error)
{
    (void)error;
    int *values = design->values;
    if (values[LOCAL_COUNTER] == DERIVED)
        values[LOCAL_COUNTER] = values[WIDTH];
    design->storage_bits = (2 + values[WIDTH]) * table_size(values[HISTORY]) + values[HISTORY] +
                           table_size(values[LOCAL_HISTORY]) * values[LOCAL_COUNTER] +
                           table_size(values[REGISTERS]) * values[LOCAL_HISTORY];
    return true;
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)error;
    const int *values = design->values;
    size_t registers = table_size(values[REGISTERS]), global = table_size(values[HISTORY]);
    size_t local = table_size(values[LOCAL_HISTORY]);
    struct tournament *state =
        allocate(1, sizeof *state + registers * sizeof(uint32_t) + 2 * global + local);
    state->values = values;
    state->global = memset(state->registers + registers, (1 << (values[WIDTH] - 1)) - 1, global);
    state->choosers = memset(state->global + global, WEAKLY_TAKEN, global);
    state->local = memset(state->choosers + global, (1 << (values[LOCAL_COUNTER] - 1)) - 1, local);
    return state;
}

ALWAYS_INLINE size_t tournament(struct tournament *state, const struct view *view, uint32_t *misses)
{
    const int *values = state->values;
    uint64_t global_mask = low_mask(values[HISTORY]), local_mask = low_mask(values[LOCAL_HISTORY]);
    uint64_t register_mask = low_mask(values[REGISTERS]);
    unsigned shift = values[SHIFT], local_width = values[LOCAL_COUNTER], width = values[WIDTH];
    uint8_t *globals = state->global, *choosers = state->choosers, *locals = state->local;
    size_t count = 0;
    for (size_t i = 0, total = view->count; i < total; i++) {
        bool taken = view_taken(view, i);
        uint32_t *history = &state->registers[view->pcs[i] >> shift & register_mask];
        uint8_t *local = &locals[*history & local_mask];
        uint8_t *global = &globals[view->histories[i] & global_mask];
        uint8_t *chooser = &choosers[view->histories[i] & global_mask];
        bool by_local = bough_counter_taken(*local, local_width);
        bool by_global = bough_counter_taken(*global, width);
        count = note_miss(misses, count, view, i,
                          (says_taken(*chooser) ? by_global : by_local) != taken);
        if (by_local != by_global)
            train(chooser, by_global == taken);
        bough_counter_train(local, local_width, taken);
        bough_counter_train(global, width, taken);
        *history = 2 * *history + taken;
    }
    return count;
}

VECTORISED_RUN(run, tournament(state, view, misses))

const struct model tournament_model = {
    .name = "tournament",
    .summary = "local against global history, chosen by global history",
    .keys = {NUMBER_KEY("history", 12, 0, MAX_BITS, "bits of global history"),
             NUMBER_KEY("local-history", 10, 0, MAX_BITS, "bits of each local history"),
             NUMBER_KEY("registers", 10, 0, MAX_BITS, "log2 of the local histories"), SHIFT_KEY,
             NUMBER_KEY("local-counter", DERIVED, 1, 8,
                        "bits of a local counter; by default, width"),
             WIDTH_KEY},
    .settle = settle,
    .create = create,
    .run = run,
};
