#include "analysis/causes/simulation.h"

#include "analysis/branches.h"
#include "analysis/causes/forerunner.h"
#include "trace/catalog.h"

#include <math.h>
#include <string.h>

enum {
    /* A window's first quarter only warms the model, unless it goes on from the one before. */
    WARM_UP_DIVISOR = 4,
    /* With fewer simulated executions than this, a site's own rate is too noisy to scale up. */
    TRUSTED_EXECUTIONS = 200,
    /* Events handled at a time, so that the model's verdicts are still in the nearest cache. */
    SLICE = 2048,
};

enum step { STEP_OTHER, STEP_CONDITIONAL, STEP_CALL, STEP_RETURN };

struct window {
    uint64_t conditionals, misses; /* Past its warm-up. */
};

struct run {
    struct simulation *simulation;
    struct subject *subject;
    struct miss_model *model;
    const struct simulation_options *options;
    ARRAY(uint64_t) chunks;
    ARRAY(struct window) windows;
    struct forerunner ahead;
    size_t own_windows;                      /* The forerunner has the rest. */
    uint64_t warm_up_left, next_conditional; /* The second is in the current stream. */

    ARRAY(uint8_t) steps;     /* By site. */
    ARRAY(uint64_t) by_event; /* Past warm-ups, like the next. */
    ARRAY(uint64_t) misses;   /* By site. */
};

static int by_stream(const void *left, const void *right, void *reader)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    uint32_t x = bough_reader_chunk(reader, a)->thread, y = bough_reader_chunk(reader, b)->thread;
    return x != y ? (x > y) - (x < y) : (a > b) - (a < b);
}

/* Divides the chunks into equal strata and takes one from each. Its place there varies, so that
 * the windows do not fall in step with a loop of the program. */
static void choose_windows(struct run *run)
{
    struct bough_reader *reader = run->subject->reader;
    uint64_t conditionals = subject_conditionals(run->subject);
    if (run->options->exact || conditionals <= LONGEST_WHOLE_TRACE)
        return;
    const struct bough_chunk *chunk;
    for (uint64_t i = 0; (chunk = bough_reader_chunk(reader, i)); i++)
        if (subject_selects_stream(run->subject, bough_reader_stream(reader, chunk->thread - 1)))
            *array_push(&run->chunks) = i;
    size_t count = run->chunks.count;
    uint64_t sample = MIN(MAX(conditionals / 20, SMALLEST_SAMPLE), LARGEST_SAMPLE);
    size_t strata = (size_t)((double)count * (double)sample / (double)conditionals);
    run->chunks.count = strata >= 50 ? strata : 0; /* A few long chunks would make a poor sample. */
    if (run->chunks.count == 0 || !run->chunks.items)
        return;
    qsort_r(run->chunks.items, count, sizeof(uint64_t), by_stream, reader);
    for (size_t i = 0; i < run->chunks.count; i++) {
        size_t first = i * count / strata, size = (i + 1) * count / strata - first;
        run->chunks.items[i] = run->chunks.items[first + (hash_bytes(&i, sizeof i) >> 32) % size];
    }
}

static enum step step_of(const struct bough_site *site)
{
    if (site_is_conditional(site))
        return STEP_CONDITIONAL;
    /* A handler is entered without a call, and leaves by a return. */
    if (site->kind == BOUGH_CALL || site->kind == BOUGH_SIGNAL)
        return STEP_CALL;
    return site->kind == BOUGH_RETURN ? STEP_RETURN : STEP_OTHER;
}

/* Returns the conditional branches among the events. */
static size_t keep_evidence(struct run *run, const uint32_t *events, const uint8_t *missed,
                            size_t count)
{
    struct callers *callers = run->simulation->callers;
    const uint8_t *steps = run->steps.items;
    uint32_t entries[SLICE];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t site = bough_event_site(events[i]);
        entries[kept] = events[i] | missed[i] * EXCERPT_MISSED;
        kept += steps[site] == STEP_CONDITIONAL;
        if (missed[i])
            callers_charge(callers, site);
        if (steps[site] == STEP_CALL)
            callers_enter(callers, site);
        else if (steps[site] == STEP_RETURN)
            callers_leave(callers);
    }
    excerpt_append(&run->simulation->excerpt, entries, kept);
    return kept;
}

/* Returns the misses. */
static uint64_t count_events(struct run *run, const uint32_t *events, const uint8_t *missed,
                             size_t count)
{
    uint64_t *by_event = run->by_event.items, total = 0;
    for (size_t i = 0; i < count; i++)
        by_event[events[i]]++;
    for (const uint8_t *miss = missed; (miss = memchr(miss, 1, count - (miss - missed))); miss++) {
        run->misses.items[bough_event_site(events[miss - missed])]++;
        total++;
    }
    return total;
}

static void take_slice(struct run *run, const struct bough_batch *slice)
{
    uint8_t missed[SLICE];
    if (run->windows.count > run->own_windows)
        forerunner_tell(&run->ahead, slice->count, missed);
    else
        run->model->run(run->model, slice, missed);
    size_t conditionals = 0;
    if (run->options->keep_evidence)
        conditionals = keep_evidence(run, slice->events, missed, slice->count);
    if (run->warm_up_left > 0) {
        run->warm_up_left -= MIN(run->warm_up_left, conditionals);
        return;
    }
    uint64_t misses = count_events(run, slice->events, missed, slice->count);
    if (run->windows.count > 0) {
        run->windows.items[run->windows.count - 1].conditionals += conditionals;
        run->windows.items[run->windows.count - 1].misses += misses;
    }
}

static void start_window(struct run *run, const struct bough_batch *batch)
{
    uint64_t conditionals = bough_reader_chunk(run->subject->reader, batch->chunk)->conditionals;
    bool warm = batch->conditionals_before == (batch->starts_stream ? 0 : run->next_conditional);
    run->warm_up_left = warm ? 0 : conditionals / WARM_UP_DIVISOR;
    run->next_conditional = batch->conditionals_before + conditionals;
    *array_push(&run->windows) = (struct window){0};
}

static bool take_batch(void *context, const struct bough_batch *batch)
{
    struct run *run = context;
    for (size_t site = run->steps.count; site < batch->site_count; site++)
        *array_push(&run->steps) = (uint8_t)step_of(&batch->sites[site]);
    array_extend(&run->by_event, 2 * (size_t)batch->site_count);
    array_extend(&run->misses, batch->site_count);
    if (run->options->keep_evidence)
        callers_prepare(run->simulation->callers, run->subject, batch);
    if (run->options->sampler && run->chunks.count == 0)
        sampler_take(run->options->sampler, batch);
    if (run->chunks.count > 0 && batch->starts_chunk)
        start_window(run, batch);

    struct bough_batch slice = *batch;
    size_t first = 0;
    do {
        slice.count = MIN(batch->count - first, SLICE);
        slice.events = batch->events + first;
        slice.targets = batch->targets ? batch->targets + first : NULL;
        slice.distances = batch->distances ? batch->distances + first : NULL;
        take_slice(run, &slice);
        slice.starts_stream = slice.starts_chunk = false;
        slice.instructions = 0;
        first += slice.count;
    } while (first < batch->count);
    return true;
}

static struct bough_counts simulated_counts(const struct run *run, uint32_t site)
{
    uint64_t taken = run->by_event.items[bough_event(site, true)];
    return (struct bough_counts){taken + run->by_event.items[bough_event(site, false)], taken};
}

static uint64_t estimate_misses(const struct run *run, uint32_t site, double scale)
{
    struct bough_counts all = run->simulation->counts[site];
    uint64_t seen = simulated_counts(run, site).executed, most = all.executed;
    if (seen >= TRUSTED_EXECUTIONS)
        scale = (double)all.executed / (double)seen;
    /* A branch costs a miss when first met, which scaling would multiply; and a predictor that
     * learns at all loses no more than twice for each time that it goes its rarer way. */
    if (run->steps.items[site] == STEP_CONDITIONAL)
        most = MIN(most, 2 * MIN(all.taken, all.executed - all.taken) + (all.taken > 0));
    return MIN((uint64_t)llround((double)run->misses.items[site] * scale), most);
}

static void extrapolate(struct run *run)
{
    struct simulation *simulation = run->simulation;
    struct window sum = {0};
    for (size_t i = 0; i < run->windows.count; i++) {
        sum.conditionals += run->windows.items[i].conditionals;
        sum.misses += run->windows.items[i].misses;
    }
    double counted = (double)MAX(sum.conditionals, 1), misses = (double)MAX(sum.misses, 1);
    /* With one window a stratum, the variance is estimated from differences between neighbours. */
    double squares = 0, count = (double)run->windows.count;
    for (size_t i = 1; i < run->windows.count; i++) {
        struct window a = run->windows.items[i - 1], b = run->windows.items[i];
        double expected = misses * ((double)b.conditionals - (double)a.conditionals) / counted;
        squares += pow((double)b.misses - (double)a.misses - expected, 2) / 2;
    }
    simulation->windows = run->windows.count;
    simulation->simulated_share = counted / (double)subject_conditionals(run->subject);
    simulation->error =
        2 * sqrt(squares * count / (count - 1) * (1 - simulation->simulated_share)) / misses;
    for (uint32_t site = 0; site < simulation->site_count; site++)
        simulation->mispredicts[site] = estimate_misses(run, site, 1 / simulation->simulated_share);
}

static bool conclude(struct run *run, struct bough_error *error)
{
    if (run->model->failure)
        return fail(error, "%s", run->model->failure->message);
    struct simulation *simulation = run->simulation;
    uint32_t count = simulation->site_count = subject_site_count(run->subject);
    array_extend(&run->by_event, 2 * (size_t)count);
    array_extend(&run->misses, count);
    simulation->mispredicts = allocate(count, sizeof *simulation->mispredicts);
    if (run->chunks.count > 0) {
        simulation->counts = count_branches(run->subject, error);
        if (simulation->counts)
            extrapolate(run);
        return simulation->counts != NULL;
    }
    simulation->counts = allocate(count, sizeof *simulation->counts);
    for (uint32_t site = 0; site < count; site++) {
        simulation->counts[site] = simulated_counts(run, site);
        simulation->mispredicts[site] = run->misses.items[site];
    }
    return true;
}

bool simulate(struct simulation *simulation, struct subject *subject, struct miss_model *model,
              const struct simulation_options *options, struct bough_error *error)
{
    *simulation = (struct simulation){.simulated_share = 1,
                                      .callers = allocate(1, sizeof *simulation->callers)};
    struct run run = {simulation, subject, model, .options = options};
    if (options->keep_evidence) /* Warm-ups are measured while it is kept. */
        choose_windows(&run);
    struct scan scan = {model->facts | BOUGH_UNCONDITIONALS,
                        run.chunks.count ? run.chunks.items : NULL, run.chunks.count, take_batch,
                        .context = &run};
    run.own_windows = model->is_default ? run.chunks.count / 2 : run.chunks.count;
    if (run.own_windows < run.chunks.count)
        forerunner_start(&run.ahead, subject, &scan, run.own_windows);
    bool done =
        model->begin_trace(model, bough_reader_summary(subject->reader), subject->name, error) &&
        subject_scan(subject, &scan, error) && conclude(&run, error);
    forerunner_free(&run.ahead);
    if (done && options->sampler && run.chunks.count > 0)
        done = subject_scan(
            subject, &(struct scan){.take = sampler_take, .context = options->sampler}, error);
    if (options->sampler)
        sampler_end_stream(options->sampler);
    free(run.chunks.items);
    free(run.windows.items);
    free(run.steps.items);
    free(run.by_event.items);
    free(run.misses.items);
    return done;
}

void simulation_free(struct simulation *simulation)
{
    free(simulation->counts);
    free(simulation->mispredicts);
    excerpt_free(&simulation->excerpt);
    if (simulation->callers)
        callers_free(simulation->callers);
    free(simulation->callers);
}

bool simulation_scores(const struct simulation *simulation, const struct subject *subject,
                       const struct miss_model *model, uint32_t id)
{
    const struct bough_site *site = subject_site(subject, id);
    if (simulation->counts[id].executed == 0 || site_is_mark(site))
        return false;
    if (site_is_conditional(site) || simulation->mispredicts[id] > 0)
        return true;
    return model->predicts_targets && site->flags & BOUGH_INDIRECT && site->kind != BOUGH_RETURN;
}
