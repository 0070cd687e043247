/* Predictors of where a taken branch goes. */
#include "predict/model.h"

enum { BITS, WAYS, SHIFT };
enum { HISTORY = WAYS, DEPTH = 0 };
enum { ADDRESS_BITS = 64, PATH_BITS_PER_BRANCH = 2 };

struct link {
    uint64_t pc, target;
};

struct targets {
    const int *values;
    uint64_t path;
    size_t top, held; /* Of the return stack. */
    struct link links[];
};

static size_t link_count(const struct design *design)
{
    if (design->model == &ras_model)
        return design->values[DEPTH];
    return table_size(design->values[BITS]) *
           (design->model == &btb_model ? design->values[WAYS] : 2);
}

static bool settle(struct design *design, struct bough_error *error)
{
    (void)error;
    design->required_facts = BOUGH_TARGETS | BOUGH_UNCONDITIONALS;
    design->storage_bits =
        link_count(design) * ADDRESS_BITS * (design->model == &ras_model ? 1 : 2);
    return true;
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)error;
    struct targets *state = allocate(1, sizeof *state + link_count(design) * sizeof(struct link));
    state->values = design->values;
    return state;
}

/* A set keeps its most recently used link first. */
static size_t run_btb(void *opaque, const struct view *view, uint32_t *misses)
{
    struct targets *state = opaque;
    const struct bough_batch *batch = &view->batch;
    size_t ways = state->values[WAYS], count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct bough_site *site = site_at(batch, i);
        if (!bough_event_taken(batch->events[i]) || site->kind == BOUGH_RETURN)
            continue;
        struct link *set =
            &state->links[bough_low(site->pc >> state->values[SHIFT], state->values[BITS]) * ways];
        size_t way = 0;
        while (way < ways - 1 && set[way].pc != site->pc)
            way++;
        misses[count] = (uint32_t)i;
        count += set[way].pc != site->pc || set[way].target != batch->targets[i];
        for (; way > 0; way--)
            set[way] = set[way - 1];
        set[0] = (struct link){site->pc, batch->targets[i]};
    }
    return count;
}

/* Most formats do not give a call's length; a return to just after the call then counts as right.
 */
static bool returns_after(const struct link *call, uint64_t target)
{
    if (call->target != call->pc)
        return target == call->target;
    return target - call->pc - 1 < MAX_INSTRUCTION_LENGTH;
}

/* A ring: a call onto a full stack overwrites the oldest. */
static size_t run_ras(void *opaque, const struct view *view, uint32_t *misses)
{
    struct targets *state = opaque;
    const struct bough_batch *batch = &view->batch;
    size_t depth = state->values[DEPTH], count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct bough_site *site = site_at(batch, i);
        if (site->kind == BOUGH_JUMP || !bough_event_taken(batch->events[i]))
            continue;
        if (site->kind == BOUGH_CALL) {
            state->top = state->top + 1 == depth ? 0 : state->top + 1;
            state->links[state->top] = (struct link){site->pc, site->pc + site->length};
            state->held += state->held < depth;
            continue;
        }
        misses[count] = (uint32_t)i;
        count += state->held == 0 || !returns_after(&state->links[state->top], batch->targets[i]);
        state->held -= state->held > 0;
        state->top = (state->top ? state->top : depth) - 1;
    }
    return count;
}

static uint64_t scramble(uint64_t value, int bits)
{
    return value * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/* A cascade (Driesen and Holzle 1998): the target last seen after this path, or else the last of
 * all. Only a branch that the second would have missed takes a place in the first. */
static size_t run_indirect(void *opaque, const struct view *view, uint32_t *misses)
{
    struct targets *state = opaque;
    const struct bough_batch *batch = &view->batch;
    int bits = state->values[BITS];
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct bough_site *site = site_at(batch, i);
        if (!bough_event_taken(batch->events[i]) || site->kind == BOUGH_RETURN)
            continue;
        uint64_t target = batch->targets[i];
        if (site->flags & BOUGH_INDIRECT) {
            uint64_t context =
                site->pc ^ bough_low(state->path, state->values[HISTORY]) * 0xff51afd7ed558ccd;
            struct link *last = &state->links[scramble(site->pc, bits)];
            struct link *by_path = &state->links[table_size(bits) + scramble(context, bits)];
            bool known = by_path->pc == context;
            bool last_right = last->pc == site->pc && last->target == target;
            misses[count] = (uint32_t)i;
            count += known ? by_path->target != target : !last_right;
            if (known || !last_right)
                *by_path = (struct link){context, target};
            *last = (struct link){site->pc, target};
        }
        if (site->flags)
            state->path =
                state->path << PATH_BITS_PER_BRANCH ^ scramble(target, 2 * PATH_BITS_PER_BRANCH);
    }
    return count;
}

const struct model btb_model = {
    .name = "btb",
    .summary = "a target buffer, for taken branches other than returns",
    .keys = {NUMBER_KEY("bits", 10, 0, 20, "log2 of the sets"),
             NUMBER_KEY("ways", 4, 1, 64, "entries in a set"), SHIFT_KEY},
    .scope = SCORES_TAKEN,
    .settle = settle,
    .create = create,
    .run = run_btb,
};

const struct model ras_model = {
    .name = "ras",
    .summary = "a return address stack",
    .keys = {NUMBER_KEY("depth", 32, 1, 1 << 20, "entries")},
    .scope = SCORES_RETURNS,
    .settle = settle,
    .create = create,
    .run = run_ras,
};

const struct model indirect_model = {
    .name = "indirect",
    .summary = "targets of indirect jumps and calls, from the path that led there",
    .keys = {NUMBER_KEY("bits", 10, 1, 24, "log2 of the entries in each of two tables"),
             NUMBER_KEY("history", 12, 0, 64, "bits of path; a taken branch adds 2")},
    .scope = SCORES_INDIRECT,
    .settle = settle,
    .create = create,
    .run = run_indirect,
};
