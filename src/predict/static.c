/* Predictors that do not learn as they go. */
#include "base/interner.h"
#include "predict/model.h"

/* What a predictor remembers about each site. */
struct per_site {
    const struct design *design;
    ARRAY(int64_t) values;
};

static bool settle_nothing(struct design *design, struct bough_error *error)
{
    (void)design, (void)error;
    return true;
}

static void *create(const struct design *design, struct bough_error *error)
{
    (void)error;
    struct per_site *state = allocate(1, sizeof *state);
    state->design = design;
    return state;
}

static void destroy(void *state)
{
    free(((struct per_site *)state)->values.items);
    free(state);
}

static size_t run_fixed(void *state, const struct view *view, uint32_t *misses)
{
    bool guess = ((struct per_site *)state)->design->model == &always_model;
    size_t count = 0;
    for (size_t i = 0; i < view->count; i++)
        count = note_miss(misses, count, view, i, view_taken(view, i) != guess);
    return count;
}

static bool settle_backward(struct design *design, struct bough_error *error)
{
    (void)error;
    design->required_facts = BOUGH_TARGETS;
    return true;
}

/* Some formats give 0, or the next instruction, as the target of a branch that is not taken.
 * Believing that would give the outcome away, so the site's last real target stands in. */
static size_t run_backward(void *state, const struct view *view, uint32_t *misses)
{
    struct per_site *sites = state;
    int64_t *is_backward = array_extend(&sites->values, view->batch.site_count);
    size_t count = 0;
    for (size_t i = 0; i < view->count; i++) {
        uint32_t site = bough_event_site(view->batch.events[view->positions[i]]);
        uint64_t target = view->batch.targets[view->positions[i]];
        if (target != 0 && (view_taken(view, i) || target - view->pcs[i] > MAX_INSTRUCTION_LENGTH))
            is_backward[site] = target < view->pcs[i];
        count = note_miss(misses, count, view, i, is_backward[site] != view_taken(view, i));
    }
    return count;
}

/* How many more times each address was taken than not, in a training run. */
struct profile {
    struct interner addresses;
    ARRAY(int64_t) leads;
};

static void release_profile(void *shared)
{
    struct profile *profile = shared;
    interner_free(&profile->addresses);
    free(profile->leads.items);
    free(profile);
}

static bool learn_profile(struct profile *profile, struct bough_reader *reader,
                          struct bough_error *error)
{
    ARRAY(int64_t) by_site = {0};
    struct bough_pass *pass = bough_pass_open(reader, NULL, error);
    const struct bough_batch *batch;
    bool ok = pass;
    while (ok && (ok = bough_pass_next(pass, &batch, error)) && batch) {
        int64_t *leads = array_extend(&by_site, batch->site_count);
        for (size_t i = 0; i < batch->count; i++)
            leads[bough_event_site(batch->events[i])] +=
                bough_event_taken(batch->events[i]) ? 1 : -1;
    }
    bough_pass_close(pass);
    uint32_t site_count;
    const struct bough_site *sites = bough_reader_sites(reader, &site_count);
    for (size_t i = 0; i < by_site.count; i++) {
        uint32_t id = intern(&profile->addresses, &sites[i].pc, sizeof sites[i].pc, NULL);
        array_extend(&profile->leads, id + 1)[id] += by_site.items[i];
    }
    free(by_site.items);
    return ok;
}

static bool settle_profile(struct design *design, struct bough_error *error)
{
    design->uses_hindsight = !design->texts[0];
    if (design->uses_hindsight)
        return true;
    design->shared = allocate(1, sizeof(struct profile));
    struct bough_reader *reader = bough_reader_open(design->texts[0], NULL, 0, error);
    bool ok = reader && learn_profile(design->shared, reader, error);
    bough_reader_close(reader);
    return ok;
}

/* A site's best fixed guess misses as often as its rarer outcome occurs, and that count grows just
 * when an outcome goes against the lead. So one pass gives each site's exact total. */
static size_t run_in_hindsight(struct per_site *sites, const struct view *view, uint32_t *misses)
{
    int64_t *leads = array_extend(&sites->values, view->batch.site_count);
    size_t count = 0;
    for (size_t i = 0; i < view->count; i++) {
        int64_t *lead = &leads[bough_event_site(view->batch.events[view->positions[i]])];
        int64_t step = view_taken(view, i) ? 1 : -1;
        count = note_miss(misses, count, view, i, *lead * step < 0);
        *lead += step;
    }
    return count;
}

static size_t run_profile(void *state, const struct view *view, uint32_t *misses)
{
    struct per_site *sites = state;
    const struct profile *profile = sites->design->shared;
    if (!profile)
        return run_in_hindsight(sites, view, misses);
    while (sites->values.count < view->batch.site_count) {
        const uint64_t *pc = &view->batch.sites[sites->values.count].pc;
        uint32_t id = interner_find(&profile->addresses, pc, sizeof *pc);
        *array_push(&sites->values) = id != INTERNER_ABSENT && profile->leads.items[id] > 0;
    }
    size_t count = 0;
    for (size_t i = 0; i < view->count; i++) {
        uint32_t site = bough_event_site(view->batch.events[view->positions[i]]);
        count = note_miss(misses, count, view, i, sites->values.items[site] != view_taken(view, i));
    }
    return count;
}

const struct model always_model = {
    .name = "always-taken",
    .summary = "every branch is taken",
    .settle = settle_nothing,
    .create = create,
    .destroy = destroy,
    .run = run_fixed,
};

const struct model never_model = {
    .name = "never-taken",
    .summary = "no branch is taken",
    .settle = settle_nothing,
    .create = create,
    .destroy = destroy,
    .run = run_fixed,
};

const struct model backward_model = {
    .name = "backward-taken",
    .summary = "backward branches are taken, forward ones are not",
    .settle = settle_backward,
    .create = create,
    .destroy = destroy,
    .run = run_backward,
};

const struct model profile_model = {
    .name = "profile",
    .summary = "each branch goes the way that it mostly went",
    .keys = {{.name = "from",
              .is_text = true,
              .help = "the training trace; by default, the one simulated"}},
    .settle = settle_profile,
    .release = release_profile,
    .create = create,
    .destroy = destroy,
    .run = run_profile,
};
