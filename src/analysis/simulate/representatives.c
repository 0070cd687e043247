/* A thread's predictors keep their state from one representative to the next, and warm up on the
 * branches just before each. Places are counted in a thread's conditional branches. */
#include "analysis/simulate/representatives.h"

#include "analysis/phases/program/clusters.h"
#include "trace/batch.h"
#include "trace/catalog.h"

#include <math.h>

/* By default, warming up brings the work to this share of the run. */
#define WORK_SHARE 0.1

/* One is scored, and the rest warm up. */
enum { INTERVALS_PER_POINT = 2 };

struct stretch {
    uint32_t thread;
    uint64_t warm_from, start, end;
    double scale; /* The lengths of the phase and of this interval, divided. */
};

struct estimate {
    struct scoring *scoring;
    struct subject *subject;
    struct bough_error *error;
    bool failed;
    ARRAY(struct stretch) stretches; /* In the run's order. */
    size_t next;
    uint32_t thread;
    uint64_t clock, simulated;
    struct predictor **predictors;
    ARRAY(uint32_t) positions;
    double *misses, branches[SCOPE_COUNT];
};

static void plan_stretches(struct estimate *estimate, const struct intervals *intervals,
                           const struct clustering *clustering)
{
    double spare = WORK_SHARE * (double)subject_conditionals(estimate->subject);
    for (size_t i = 0; i < clustering->clusters.count; i++)
        spare -= (double)intervals->list.items[clustering->clusters.items[i].representative]
                     .conditionals;
    uint64_t warmup = estimate->scoring->window.warmup;
    warmup = warmup ? warmup : (uint64_t)(fmax(spare, 0) / (double)clustering->clusters.count);
    for (size_t i = 0; i < intervals->list.count; i++) {
        const struct interval *interval = &intervals->list.items[i];
        const struct cluster *cluster = &clustering->clusters.items[clustering->labels[i]];
        uint64_t start = interval->conditionals_before;
        if (cluster->representative == i)
            *array_push(&estimate->stretches) = (struct stretch){
                interval->thread, start - MIN(warmup, start), start, start + interval->conditionals,
                (double)cluster->length / (double)interval->length};
    }
}

/* As a pass's `chunk_uses`; NULL if the trace has no chunks. */
static uint8_t *choose_chunks(const struct estimate *estimate)
{
    ARRAY(uint8_t) chosen = {0};
    const struct bough_chunk *chunk;
    for (uint64_t id = 0; (chunk = bough_reader_chunk(estimate->subject->reader, id)); id++) {
        bool is_wanted = false;
        for (size_t i = 0; i < estimate->stretches.count; i++) {
            const struct stretch *stretch = &estimate->stretches.items[i];
            is_wanted |= stretch->thread == chunk->thread &&
                         chunk->conditionals_before < stretch->end &&
                         chunk->conditionals_before + chunk->conditionals >= stretch->warm_from;
        }
        *array_push(&chosen) = is_wanted ? CHUNK_MEASURED : CHUNK_UNUSED;
    }
    return chosen.items;
}

static void free_predictors(struct estimate *estimate)
{
    for (size_t i = 0; i < estimate->scoring->design_count; i++) {
        predictor_free(estimate->predictors[i]);
        estimate->predictors[i] = NULL;
    }
}

static void begin_thread(struct estimate *estimate, uint32_t thread)
{
    estimate->thread = thread;
    estimate->clock = 0;
    free_predictors(estimate);
    estimate->failed |= !start_predictors(estimate->scoring, estimate->subject,
                                          estimate->predictors, estimate->error);
}

/* A scale of 0 only warms up. */
static void simulate_slice(struct estimate *estimate, const struct bough_batch *slice, double scale)
{
    uint32_t *positions = array_extend(&estimate->positions, slice->count);
    for (size_t i = 0; i < estimate->scoring->design_count; i++) {
        size_t missed = predictor_run(estimate->predictors[i], slice, positions);
        for (size_t k = 0; k < missed && scale > 0; k++)
            if (subject_selects(estimate->subject, bough_event_site(slice->events[positions[k]])))
                estimate->misses[i] += scale;
    }
    for (size_t i = 0; i < slice->count && scale > 0; i++) {
        uint32_t site = bough_event_site(slice->events[i]);
        for (enum scope scope = 0; scope < (enum scope)SCOPE_COUNT; scope++)
            if (scope_includes(scope, &slice->sites[site], bough_event_taken(slice->events[i])) &&
                subject_selects(estimate->subject, site))
                estimate->branches[scope] += scale;
    }
}

/* The first stretch that has not ended, or NULL. */
static const struct stretch *stretch_ahead(struct estimate *estimate)
{
    for (; estimate->next < estimate->stretches.count; estimate->next++) {
        const struct stretch *stretch = &estimate->stretches.items[estimate->next];
        if (stretch->thread != estimate->thread ? stretch->thread > estimate->thread
                                                : stretch->end > estimate->clock)
            return stretch;
    }
    return NULL;
}

static bool take_slice(void *context, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    struct estimate *estimate = context;
    if (batch->thread != estimate->thread)
        begin_thread(estimate, batch->thread);
    if (batch->starts_chunk)
        estimate->clock = batch->conditionals_before;
    const struct stretch *stretch;
    for (size_t first = 0, end = 0; end < batch->count && !estimate->failed; first = end) {
        if (!(stretch = stretch_ahead(estimate)) || stretch->thread != estimate->thread)
            return stretch != NULL;
        uint64_t clock = estimate->clock;
        uint64_t until = clock < stretch->warm_from ? stretch->warm_from
                         : clock < stretch->start   ? stretch->start
                                                    : stretch->end;
        for (; end < batch->count && estimate->clock < until; end++)
            estimate->clock +=
                site_is_conditional(&batch->sites[bough_event_site(batch->events[end])]);
        if (clock < stretch->warm_from)
            continue;
        struct bough_batch part = batch_slice(batch, first, end - first);
        simulate_slice(estimate, &part, clock < stretch->start ? 0 : stretch->scale);
        estimate->simulated += estimate->clock - clock;
    }
    return !estimate->failed;
}

static bool simulate_stretches(struct estimate *estimate, unsigned facts)
{
    uint8_t *chunks = choose_chunks(estimate);
    struct pass pass = {estimate->subject, chunks, .skips_unused = true};
    pass_add(&pass, (struct consumer){facts, take_slice, .context = estimate});
    bool done = pass_run(&pass, estimate->error) && !estimate->failed;
    pass_free(&pass);
    free(chunks);
    free_predictors(estimate);
    return done;
}

static void publish(const struct estimate *estimate)
{
    struct scoring *scoring = estimate->scoring;
    for (size_t i = 0; i < scoring->design_count; i++)
        scoring->misses[i].total = (uint64_t)llround(estimate->misses[i]);
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        scoring->total.branches[scope] = (uint64_t)llround(estimate->branches[scope]);
    scoring->total.instructions = subject_instructions(estimate->subject);
    scoring->simulated_share =
        (double)estimate->simulated / (double)MAX(subject_conditionals(estimate->subject), 1);
}

bool score_representatives(struct scoring *scoring, struct subject *subject,
                           struct bough_error *error)
{
    scoring->misses = allocate(scoring->design_count, sizeof *scoring->misses);
    if (subject_is_cut(subject))
        return fail(error,
                    "%s: --simpoints chooses among whole threads; drop the region, part or window",
                    subject->name);
    unsigned facts = 0;
    for (size_t i = 0; i < scoring->design_count; i++) {
        const struct design *design = scoring->designs[i];
        if (!design_accepts(design, bough_reader_summary(subject->reader), subject->name, error))
            return false;
        if (design_uses_hindsight(design))
            return fail(error,
                        "%s: knows only whole runs; with --simpoints, use profile:from=TRACE",
                        design_name(design));
        facts |= design_facts(design);
    }
    struct estimate estimate = {scoring, subject, error,
                                .predictors =
                                    allocate(scoring->design_count, sizeof *estimate.predictors),
                                .misses = allocate(scoring->design_count, sizeof *estimate.misses)};
    struct intervals intervals;
    bool done = cut_intervals(&intervals, subject, scoring->window.interval,
                              &(struct interval_listener){0}, error);
    if (done) {
        size_t affordable =
            (size_t)(WORK_SHARE * (double)intervals.list.count) / INTERVALS_PER_POINT;
        struct clustering clustering =
            affordable >= DEFAULT_MOST_CLUSTERS / 2
                ? cluster_intervals(&intervals, MIN(affordable, MOST_CLUSTERS),
                                    ALL_CLUSTERS_ALLOWED)
                : cluster_intervals(&intervals, 0, FEWEST_CLUSTERS);
        plan_stretches(&estimate, &intervals, &clustering);
        clustering_free(&clustering);
        done = simulate_stretches(&estimate, facts);
        publish(&estimate);
    }
    free(intervals.list.items);
    free(estimate.stretches.items);
    free(estimate.predictors);
    free(estimate.positions.items);
    free(estimate.misses);
    return done;
}
