/* TAGE-SC-L as Seznec entered it in CBP2016, at 8 and 64 KB, and as CBP2025 scaled it to 192: TAGE
 * predicts, a loop predictor may overrule it, and a statistical corrector may overrule both. It
 * keeps the contest programs' accidents, so that the counts are theirs. The parts are headers, to
 * be compiled into one loop for each size. */
#include "predict/tage_sc_l/corrector.h"
#include "predict/tage_sc_l/loop.h"
#include "predict/tage_sc_l/training.h"

struct tage_sc_l {
    enum budget budget;
    struct loops loops;
    struct corrector corrector;
    struct tables tables;
};

static uint64_t corrector_bits(enum budget budget)
{
    uint64_t bits = THRESHOLD_BITS + LOCAL_THRESHOLDS * LOCAL_THRESHOLD_BITS + 2 * DOUBT_BITS;
    for (const struct group *group = groups[budget]; group < groups[budget] + group_count(budget);
         group++) {
        unsigned registers = group->source == PATH ? 0 : 1u << group->register_bits;
        bits += GROUP_WEIGHTS * VOTE_BITS + registers * MAX(group->lengths[0], group->lengths[1]);
        for (unsigned table = 0; table < group->tables; table++)
            bits += VOTE_BITS << group->index_bits[table];
    }
    return bits;
}

static bool settle(struct design *design, struct bough_error *error)
{
    (void)error;
    enum budget budget = design->values[0];
    const struct shape *shape = &shapes[budget];
    uint64_t entry_bits = COUNTER_BITS + shape->useful_bits + shape->short_tag_bits;
    uint64_t row_bits =
        shape->short_banks * entry_bits + shape->long_banks * (entry_bits + LONG_TAG_EXTRA_BITS);
    design->storage_bits = (row_bits << shape->row_bits) +
                           table_size((int)shape->base_bits) * 5 / 4 +
                           shape->lengths[shape->tables / 2 - 1] + PATH_BITS +
                           (shape->tables + 7) / 8 * 2 * ALTERNATE_BITS +
                           (LOOP_WAYS * LOOP_ENTRY_BITS << loop_set_bits(budget)) +
                           LOOP_TRUST_BITS + corrector_bits(budget);
    design->ignores_histories = true;
    design->facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS;
    return true;
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)error;
    struct tage_sc_l *state = allocate(1, sizeof *state);
    state->budget = design->values[0];
    state->loops.trust = -1;
    tables_start(&state->tables, state->budget);
    corrector_start(&state->corrector, state->budget);
    return state;
}

/* Predicts a conditional, learns its outcome, and returns the prediction. */
ALWAYS_INLINE bool step(struct tage_sc_l *state, enum budget budget, uint64_t pc, bool taken)
{
    struct lookup found = tables_look_up(&state->tables, budget, pc);
    struct loop_lookup loop = loops_look_up(&state->loops, budget, pc);
    bool proposal = loop.valid && state->loops.trust >= 0 ? loop.guess : found.guess;
    struct vote vote;
    corrector_vote(&state->corrector, budget, pc, (uint32_t)state->tables.path, &found, proposal,
                   &vote);

    struct outcome outcome = {
        .pc = pc, .taken = taken, .by_tage = found.guess, .final = vote.guess};
    loops_update(&state->loops, &state->tables, budget, loop, &outcome);
    corrector_update(&state->corrector, budget, &vote, pc, taken);
    tables_update(&state->tables, budget, &found, &outcome);
    return vote.guess;
}

ALWAYS_INLINE size_t run_size(struct tage_sc_l *state, enum budget budget,
                              const struct bough_batch batch, uint32_t *misses)
{
    size_t count = 0;
    for (size_t i = 0; i < batch.count; i++) {
        const struct bough_site *site = site_at(&batch, i);
        bool taken = bough_event_taken(batch.events[i]);
        uint64_t target = batch.targets ? batch.targets[i] : site->pc;
        if (site->flags & BOUGH_CONDITIONAL) {
            misses[count] = (uint32_t)i;
            count += step(state, budget, site->pc, taken) != taken;
            corrector_track(&state->corrector, budget, site->pc, taken, target < site->pc);
        }
        tables_track(&state->tables, budget, site, taken, target);
    }
    return count;
}

VECTORISED_RUN(run_8, run_size(state, KB_8, view->batch, misses))
VECTORISED_RUN(run_64, run_size(state, KB_64, view->batch, misses))
VECTORISED_RUN(run_192, run_size(state, KB_192, view->batch, misses))

static size_t run(void *state, const struct view *view, uint32_t *misses)
{
    enum budget budget = ((struct tage_sc_l *)state)->budget;
    return (budget == KB_8 ? run_8 : budget == KB_64 ? run_64 : run_192)(state, view, misses);
}

const struct model tage_sc_l_model = {
    .name = "tage-sc-l",
    .summary = "the winner of CBP2016: TAGE, a statistical corrector and a loop predictor",
    .keys =
        {{.name = "kb", .fallback = KB_64, .words = "8|64|192", .help = "kilobytes of storage"}},
    .settle = settle,
    .create = create,
    .run = run,
};
