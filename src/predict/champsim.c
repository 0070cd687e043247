/* ChampSim's bimodal and gshare modules, which train on every branch. Only conditionals are scored,
 * and there is no target buffer, so the counts are not those that ChampSim prints. */
#include "predict/model.h"

enum { INDEX_BITS = 14, BIMODAL_PRIME = 16381 };

struct champsim {
    uint64_t history;
    uint8_t counters[1 << INDEX_BITS];
};

static bool settle(struct design *design, struct bough_error *error)
{
    (void)error;
    design->facts = BOUGH_UNCONDITIONALS;
    design->storage_bits = design->model == &champsim_gshare_model ? (2 << INDEX_BITS) + INDEX_BITS
                                                                   : 2 * BIMODAL_PRIME;
    return true;
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)design, (void)error;
    return allocate(1, sizeof(struct champsim));
}

ALWAYS_INLINE size_t run(struct champsim *state, const struct bough_batch batch, uint32_t *misses,
                         bool is_gshare)
{
    uint64_t history = state->history;
    size_t count = 0;
    for (size_t i = 0; i < batch.count; i++) {
        const struct bough_site *site = site_at(&batch, i);
        bool taken = bough_event_taken(batch.events[i]);
        uint64_t pc = site->pc, hash = history ^ pc ^ pc >> INDEX_BITS ^ pc >> 2 * INDEX_BITS;
        uint8_t *counter =
            &state->counters[is_gshare ? bough_low(hash, INDEX_BITS) : pc % BIMODAL_PRIME];
        bool guess = *counter >= (is_gshare ? WEAKLY_NOT_TAKEN : WEAKLY_TAKEN);
        misses[count] = (uint32_t)i;
        count += (guess != taken) & site->flags & BOUGH_CONDITIONAL;
        train(counter, taken);
        bough_history_push(&history, taken);
    }
    state->history = history;
    return count;
}

static size_t run_bimodal(void *state, const struct view *view, uint32_t *misses)
{
    return run(state, view->batch, misses, false);
}

static size_t run_gshare(void *state, const struct view *view, uint32_t *misses)
{
    return run(state, view->batch, misses, true);
}

const struct model champsim_bimodal_model = {
    .name = "champsim-bimodal",
    .summary = "ChampSim's bimodal module",
    .settle = settle,
    .create = create,
    .run = run_bimodal,
};

const struct model champsim_gshare_model = {
    .name = "champsim-gshare",
    .summary = "ChampSim's gshare module",
    .settle = settle,
    .create = create,
    .run = run_gshare,
};
