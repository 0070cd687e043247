/* Predictors with one table of counters: bimodal (Smith 1981), gshare (McFarling 1993) and
 * the two-level family (Yeh and Patt 1991). Their indices do not depend on the counters, so a first
 * loop, in vector code, works them all out, and a second trains the table. */
#include "predict/lone_gshare.h"
#include "predict/model.h"

enum { BITS, HISTORY, SHIFT, INIT, WIDTH, SEES, MIX };
enum { REGISTERS = SEES + 1, REGISTER_SHIFT, TABLE_SHIFT };
enum mix { MIX_LOW, MIX_HIGH, MIX_REVERSED, MIX_FOLDED };
enum { MAX_REGISTER_BITS = 24 };

struct table {
    const int *values;
    uint32_t reversed_history;
    uint32_t *registers;
    struct lone_gshare lone;
    uint8_t counters[];
};

/* Where gshare's history meets the address, for all but MIX_REVERSED. */
static struct lone_gshare gshare_shape(const int *values)
{
    int bits = values[BITS], length = values[HISTORY];
    if (values[MIX] == MIX_FOLDED && bits > 0)
        return (struct lone_gshare){bits,
                                    values[SHIFT],
                                    length,
                                    bits - length % bits,
                                    .folds_address = true,
                                    .width = values[WIDTH]};
    length = MIN(length, bits);
    return (struct lone_gshare){bits, values[SHIFT], length,
                                .raise = values[MIX] == MIX_HIGH ? bits - length : 0,
                                .width = values[WIDTH]};
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)error;
    size_t size = table_size(design->values[BITS]);
    struct table *table = allocate(1, sizeof *table + size);
    table->values = design->values;
    memset(table->counters, design->values[INIT], size);
    if (design->model == &two_level_model)
        table->registers = allocate(table_size(design->values[REGISTERS]), sizeof(uint32_t));
    else
        table->lone = gshare_shape(design->values);
    return table;
}

static void destroy(void *state)
{
    free(((struct table *)state)->registers);
    free(((struct table *)state)->lone.events.items);
    free(state);
}

ALWAYS_INLINE size_t train_any_width(uint8_t *counters, unsigned width, const uint32_t *indices,
                                     const struct view *view, uint32_t *misses)
{
    size_t count = 0;
    for (size_t i = 0, total = view->count; i < total; i++) {
        uint8_t *counter = &counters[indices[i]];
        bool taken = view_taken(view, i);
        count = note_miss(misses, count, view, i, bough_counter_taken(*counter, width) != taken);
        bough_counter_train(counter, width, taken);
    }
    return count;
}

/* Most counters are already at their goal. Passing over those costs a comparison, and no store that
 * a loop's next branch would have to wait for. */
ALWAYS_INLINE size_t train_all(struct table *table, const uint32_t *indices,
                               const struct view *view, uint32_t *misses)
{
    uint8_t *counters = table->counters;
    if (table->values[WIDTH] != 2)
        return train_any_width(counters, table->values[WIDTH], indices, view, misses);
    size_t count = 0, total = view->count;
#pragma GCC unroll 8
    for (size_t i = 0; i < total; i++) {
        uint8_t counter = counters[indices[i]], goal = view->goals[i];
        if (__builtin_expect(counter == goal, 1))
            continue;
        counters[indices[i]] = (uint8_t)(counter + (goal & 2) - 1);
        count = note_miss(misses, count, view, i, (counter ^ goal) >> 1);
    }
    return count;
}

ALWAYS_INLINE void index_by_xor(const int *values, const struct view *view,
                                const uint64_t *histories, uint32_t *restrict indices)
{
    int length = MIN(values[HISTORY], values[BITS]), shift = values[SHIFT];
    int raise = values[MIX] == MIX_HIGH ? values[BITS] - length : 0;
    uint64_t history_mask = low_mask(length), mask = low_mask(values[BITS]);
    for (size_t i = 0, count = view->count; i < count; i++)
        indices[i] =
            (uint32_t)((view->pcs[i] >> shift ^ (histories[i] & history_mask) << raise) & mask);
}

/* The XOR of all slices of the index's width, by halving. `least_bits` is a constant that the
 * width is known to reach, so that the steps unroll and the loop becomes vector code. */
ALWAYS_INLINE void index_by_folding(const int *values, const struct view *view,
                                    const uint64_t *histories, uint32_t *restrict indices,
                                    int least_bits)
{
    int bits = MAX(values[BITS], 1), shift = values[SHIFT], raise = bits - values[HISTORY] % bits;
    uint64_t history_mask = low_mask(values[HISTORY]), mask = low_mask(values[BITS]);
    for (size_t i = 0, count = view->count; i < count; i++) {
        uint64_t value = view->pcs[i] >> shift ^ (histories[i] & history_mask) << raise;
        for (int step = 8 * bits; least_bits < 8 && step < 64; step *= 2)
            value ^= value >> step;
        if (least_bits < 16)
            value ^= value >> 4 * bits;
        value ^= value >> 2 * bits;
        indices[i] = (uint32_t)((value ^ value >> bits) & mask);
    }
}

/* The newest outcome enters at the index's top bit, and ages downwards. */
ALWAYS_INLINE void index_by_reversed(struct table *table, const struct view *view,
                                     uint32_t *indices)
{
    int bits = table->values[BITS], shift = table->values[SHIFT];
    uint32_t mask = (uint32_t)low_mask(bits), history = table->reversed_history;
    uint32_t kept = mask & ~(uint32_t)low_mask(MAX(bits - table->values[HISTORY], 0));
    for (size_t i = 0, count = view->count; i < count; i++) {
        indices[i] = ((uint32_t)(view->pcs[i] >> shift) & mask) ^ (history & kept);
        history = (history | (uint32_t)view_taken(view, i) << bits) >> 1;
    }
    table->reversed_history = history;
}

ALWAYS_INLINE size_t gshare(struct table *table, const struct view *view, uint32_t *misses)
{
    const int *values = table->values;
    const uint64_t *histories = values[SEES] ? view->full_histories : view->histories;
    uint32_t indices[VIEW_SIZE];
    if (values[MIX] == MIX_REVERSED)
        index_by_reversed(table, view, indices);
    else if (values[MIX] != MIX_FOLDED)
        index_by_xor(values, view, histories, indices);
    else if (values[BITS] >= 16)
        index_by_folding(values, view, histories, indices, 16);
    else if (values[BITS] >= 8)
        index_by_folding(values, view, histories, indices, 8);
    else
        index_by_folding(values, view, histories, indices, 0);
    return train_all(table, indices, view, misses);
}

/* Leaves in `indices` the history that each conditional finds in its register. */
ALWAYS_INLINE void read_registers(struct table *table, const struct view *view, uint32_t *indices)
{
    const struct bough_batch batch = view->batch;
    uint64_t mask = low_mask(table->values[REGISTERS]);
    int shift = table->values[REGISTER_SHIFT];
    bool sees_all = table->values[SEES];
    for (size_t i = 0, kept = 0; i < batch.count; i++) {
        const struct bough_site *site = site_at(&batch, i);
        uint32_t *history = &table->registers[site->pc >> shift & mask];
        bool conditional = site->flags & BOUGH_CONDITIONAL;
        indices[kept] = *history;
        kept += conditional;
        if (conditional | sees_all)
            *history = 2 * *history + bough_event_taken(batch.events[i]);
    }
}

ALWAYS_INLINE size_t two_level(struct table *table, const struct view *view, uint32_t *misses)
{
    const int *values = table->values;
    const uint64_t *histories = values[SEES] ? view->full_histories : view->histories;
    int length = values[HISTORY], shift = values[TABLE_SHIFT];
    uint32_t history_mask = (uint32_t)low_mask(length), mask = (uint32_t)low_mask(values[BITS]);
    uint32_t indices[VIEW_SIZE];
    size_t count = view->count;
    if (values[REGISTERS] > 0)
        read_registers(table, view, indices);
    else
        for (size_t i = 0; i < count; i++)
            indices[i] = (uint32_t)histories[i];
    // NOLINTBEGIN(clang-analyzer-core.*): all were just set.
    for (size_t i = 0; i < count; i++)
        indices[i] =
            ((uint32_t)(view->pcs[i] >> shift) << length | (indices[i] & history_mask)) & mask;
    // NOLINTEND(clang-analyzer-core.*)
    return train_all(table, indices, view, misses);
}

VECTORISED_RUN(run_gshare, gshare(state, view, misses))
VECTORISED_RUN(run_two_level, two_level(state, view, misses))

static struct tally run_gshare_alone(void *state, const struct bough_batch *batch)
{
    struct table *table = state;
    return lone_gshare_run(&table->lone, table->counters, batch);
}

static bool settle_gshare(struct design *design, struct bough_error *error)
{
    int *values = design->values;
    if (values[HISTORY] == DERIVED)
        values[HISTORY] = values[BITS];
    if (!settle_init(&values[INIT], values[WIDTH], error))
        return false;
    int used = values[MIX] == MIX_FOLDED ? values[HISTORY] : MIN(values[HISTORY], values[BITS]);
    design->storage_bits = values[WIDTH] * table_size(values[BITS]) + (unsigned)used;
    design->facts = values[SEES] ? BOUGH_UNCONDITIONALS : 0;
    design->ignores_histories = values[SEES];
    struct lone_gshare shape = gshare_shape(values);
    design->can_run_alone =
        values[MIX] != MIX_REVERSED && shape.length + shape.raise <= 2 * shape.bits;
    return !(values[SEES] && values[MIX] == MIX_REVERSED) ||
           fail(error, "mix=reversed sees only conditionals; drop sees=all");
}

static bool settle_two_level(struct design *design, struct bough_error *error)
{
    enum { USUAL_BITS = 12 };
    int *values = design->values;
    if (values[BITS] == DERIVED)
        values[BITS] = values[HISTORY] == DERIVED ? USUAL_BITS : values[HISTORY];
    if (values[HISTORY] == DERIVED)
        values[HISTORY] = values[BITS];
    if (!settle_init(&values[INIT], values[WIDTH], error))
        return false;
    for (int key = REGISTER_SHIFT; key <= TABLE_SHIFT; key++)
        values[key] = values[key] == DERIVED ? values[SHIFT] : values[key];
    design->storage_bits = values[WIDTH] * table_size(values[BITS]) +
                           table_size(values[REGISTERS]) * (unsigned)values[HISTORY];
    design->facts = values[SEES] ? BOUGH_UNCONDITIONALS : 0;
    design->ignores_histories = values[SEES];
    return values[HISTORY] <= values[BITS] ||
           fail(error, "history=%d does not fit in an index of bits=%d; raise bits",
                values[HISTORY], values[BITS]);
}

const struct model bimodal_model = {
    .name = "bimodal",
    .summary = "a counter for each address",
    .keys = {BITS_KEY(14), NUMBER_KEY("history", 0, 0, 0, "none; gshare has one"), SHIFT_KEY,
             INIT_KEY("first value of a counter"), WIDTH_KEY},
    .settle = settle_gshare,
    .create = create,
    .destroy = destroy,
    .run = run_gshare,
    .run_alone = run_gshare_alone,
};

const struct model gshare_model = {
    .name = "gshare",
    .summary = "counters indexed by the address XOR the global history",
    .keys = {BITS_KEY(14), HISTORY_KEY, SHIFT_KEY, INIT_KEY("first value of a counter"), WIDTH_KEY,
             SEES_KEY,
             WORD_KEY("mix", "low|high|reversed|folded", "where the history meets the address")},
    .settle = settle_gshare,
    .create = create,
    .destroy = destroy,
    .run = run_gshare,
    .run_alone = run_gshare_alone,
};

const struct model two_level_model = {
    .name = "two-level",
    .summary = "counters indexed by address bits beside a history register",
    .keys = {NUMBER_KEY("bits", DERIVED, 0, MAX_TABLE_BITS,
                        "log2 of the counters; by default, history or 12"),
             NUMBER_KEY("history", DERIVED, 0, MAX_TABLE_BITS, "bits of history; by default, bits"),
             SHIFT_KEY, INIT_KEY("first value of a counter"), WIDTH_KEY, SEES_KEY,
             NUMBER_KEY("registers", 0, 0, MAX_REGISTER_BITS, "log2 of the history registers"),
             NUMBER_KEY("register-shift", DERIVED, 0, MAX_SHIFT, "shift, for picking the register"),
             NUMBER_KEY("table-shift", DERIVED, 0, MAX_SHIFT, "shift, for picking the table")},
    .settle = settle_two_level,
    .create = create,
    .destroy = destroy,
    .run = run_two_level,
};
