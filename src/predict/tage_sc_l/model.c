/* TAGE-SC-L as Seznec entered it in CBP2016, at 8 and 64 KB, and as CBP2025 scaled it to 192: TAGE
 * predicts, a loop predictor may overrule it, and a statistical corrector may overrule both. It
 * keeps the contest programs' accidents, so that the counts are theirs. The parts are headers, to
 * be compiled into one loop for each size. */
#include "predict/tage_sc_l/corrector.h"
#include "predict/tage_sc_l/loop.h"
#include "predict/tage_sc_l/training.h"

/* The next conditionals, with all that can be known of them before they are predicted. */
struct block {
    size_t count;
    uint32_t positions[BLOCK];
    uint32_t pcs[BLOCK]; /* From here on, only the low bits of an address matter. */
    bool outcomes[BLOCK];
    struct hashes hashes[BLOCK];
    struct ballots ballots;
    struct loop_keys loop_keys;
};

struct tage_sc_l {
    enum budget budget;
    struct block block;
    struct history history;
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
    design->ignores_histories = design->reads_only_batch = true;
    design->facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS;
    return true;
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)error;
    struct tage_sc_l *state = allocate(1, sizeof *state);
    state->budget = design->values[0];
    state->loops.trust = -1;
    history_start(&state->history);
    tables_start(&state->tables, state->budget);
    corrector_start(&state->corrector, state->budget);
    return state;
}

/* Fills the block from the events that start at `next`. Returns where it stopped. */
ALWAYS_INLINE size_t fill_block(struct tage_sc_l *state, enum budget budget,
                                const struct bough_batch batch, size_t next)
{
    struct block *block = &state->block;
    struct history_head head = state->history.head;
    size_t count = 0;
    for (; next < batch.count && count < BLOCK; next++) {
        const struct bough_site site = *site_at(&batch, next);
        bool taken = bough_event_taken(batch.events[next]);
        uint64_t target = batch.targets ? batch.targets[next] : site.pc;
        if (site.flags & BOUGH_CONDITIONAL || head.unfolded + MOST_STEPS > MOST_UNFOLDED)
            fold_newest(&head, &state->tables.lanes, budget);
        if (site.flags & BOUGH_CONDITIONAL) {
            block->positions[count] = (uint32_t)next;
            block->pcs[count] = (uint32_t)site.pc;
            block->outcomes[count] = taken;
            hash_branch(&head, &state->tables.lanes, budget, site.pc, &block->hashes[count]);
            note_histories(&state->corrector, budget, site.pc, head.path, &block->ballots, count++);
            corrector_track(&state->corrector, budget, site.pc, taken, target < site.pc);
        }
        history_track(&head, &site, taken, target);
    }
    state->history.head = head;
    block->count = count;
    for (size_t i = 0; i < count; i++) {
        pick_voters(&block->ballots, budget, block->pcs[i], i);
        pick_loops(&block->loop_keys, budget, block->pcs[i], i);
    }
    return next;
}

/* Predicts a conditional of the block and learns its outcome. Returns whether it was missed. */
ALWAYS_INLINE bool step(struct tage_sc_l *state, enum budget budget, size_t branch)
{
    struct block *block = &state->block;
    uint64_t pc = block->pcs[branch];
    bool taken = block->outcomes[branch];
    struct lookup found = tables_look_up(&state->tables, budget, pc, &block->hashes[branch]);
    struct loop_lookup loop = loops_look_up(&state->loops, &block->loop_keys, branch);
    bool proposal = loop.valid && state->loops.trust >= 0 ? loop.guess : found.guess;
    struct vote vote = {&block->ballots, .branch = branch};
    corrector_vote(&state->corrector, budget, pc, &found, proposal, &vote);

    struct outcome outcome = {
        .pc = pc, .taken = taken, .by_tage = found.guess, .final = vote.guess};
    loops_update(&state->loops, &state->tables, budget, loop, &outcome);
    corrector_update(&state->corrector, budget, &vote, pc, taken);
    tables_update(&state->tables, budget, &found, &outcome);
    return vote.guess != taken;
}

ALWAYS_INLINE size_t run_size(struct tage_sc_l *state, enum budget budget,
                              const struct bough_batch batch, uint32_t *misses)
{
    size_t count = 0;
    history_make_room(&state->history);
    for (size_t next = 0; next < batch.count;) {
        next = fill_block(state, budget, batch, next);
        for (size_t i = 0; i < state->block.count; i++)
            if (step(state, budget, i))
                misses[count++] = state->block.positions[i];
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
