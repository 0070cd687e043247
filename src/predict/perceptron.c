/* The perceptron predictor (Jimenez and Lin 2001). */
#include "predict/model.h"

enum { ROWS, HISTORY, SHIFT };
enum { CHUNK = 32, MAX_HISTORY = 4 * CHUNK, WEIGHT_BITS = 8 };

/* A row's weights run from the oldest outcome to the newest, as `inputs` does. */
struct perceptron {
    const int *values;
    size_t width;               /* Of a row: the history, rounded up to whole chunks. */
    int8_t in_use[MAX_HISTORY]; /* -1 for the places in a row that hold a weight, else 0. */
    int8_t inputs[VIEW_SIZE + 2 * MAX_HISTORY]; /* +1 or -1: the history, then the view. */
    int8_t *biases;
    int8_t weights[];
};

static bool settle(struct design *design, struct bough_error *error)
{
    (void)error;
    const int *values = design->values;
    design->storage_bits =
        (uint64_t)values[ROWS] * (values[HISTORY] + 1) * WEIGHT_BITS + values[HISTORY];
    return true;
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)error;
    size_t rows = design->values[ROWS], length = design->values[HISTORY];
    size_t width = (length + CHUNK - 1) / CHUNK * CHUNK;
    struct perceptron *state = allocate(1, sizeof *state + rows * (width + 1));
    state->values = design->values;
    state->width = width;
    state->biases = state->weights + rows * width;
    memset(state->in_use, -1, length);
    memset(state->inputs, -1, length);
    return state;
}

ALWAYS_INLINE int dot_product(const int8_t *weights, const int8_t *inputs, size_t width)
{
    int sum = 0;
    for (size_t start = 0; start < width; start += CHUNK) {
        int16_t part = 0;
        for (size_t k = 0; k < CHUNK; k++)
            part = (int16_t)(part + weights[start + k] * inputs[start + k]);
        sum += part;
    }
    return sum;
}

ALWAYS_INLINE void train_row(int8_t *restrict weights, const int8_t *inputs, const int8_t *in_use,
                             size_t width, int8_t outcome)
{
    for (size_t k = 0; k < width; k++) {
        int8_t step = (int8_t)((inputs[k] == outcome ? 1 : -1) & in_use[k]);
        int8_t limit = inputs[k] == outcome ? INT8_MAX : INT8_MIN;
        weights[k] = (int8_t)(weights[k] + (weights[k] == limit ? 0 : step));
    }
}

ALWAYS_INLINE size_t perceptron(struct perceptron *state, const struct view *view, uint32_t *misses)
{
    size_t rows = state->values[ROWS], length = state->values[HISTORY], width = state->width;
    int threshold = (193 * (int)length + 1400) / 100, shift = state->values[SHIFT];
    size_t count = 0, total = view->count;
    for (size_t i = 0; i < total; i++)
        state->inputs[length + i] = (int8_t)(view_taken(view, i) ? 1 : -1);
    for (size_t i = 0; i < total; i++) {
        uint64_t address = view->pcs[i] >> shift;
        size_t row = rows & (rows - 1) ? address % rows : address & (rows - 1);
        int8_t *weights = state->weights + row * width;
        int sum = state->biases[row] + dot_product(weights, state->inputs + i, width);
        bool taken = view_taken(view, i), missed = (sum >= 0) != taken;
        count = note_miss(misses, count, view, i, missed);
        if (missed || abs(sum) <= threshold) {
            bough_signed_train(&state->biases[row], WEIGHT_BITS, taken);
            train_row(weights, state->inputs + i, state->in_use, width, state->inputs[length + i]);
        }
    }
    memmove(state->inputs, state->inputs + total, length);
    return count;
}

VECTORISED_RUN(run, perceptron(state, view, misses))

const struct model perceptron_model = {
    .name = "perceptron",
    .summary = "a row of weights on the global history for each address",
    .keys = {NUMBER_KEY("rows", 256, 1, 1 << 20, "perceptrons"),
             NUMBER_KEY("history", 24, 0, MAX_HISTORY, "bits of history"), SHIFT_KEY},
    .settle = settle,
    .create = create,
    .run = run,
};
