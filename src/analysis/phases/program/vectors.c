#include "analysis/phases/program/vectors.h"

#include "analysis/census.h"
#include "base/interner.h"
#include "base/text.h"
#include "trace/catalog.h"

enum { SHORTEST_DEFAULT = 10000, FEWEST_DEFAULT_INTERVALS = 600 };

struct cutter {
    struct intervals *intervals;
    struct subject *subject;
    struct interval_listener listener;
    struct interval open;
    uint64_t clock, boundary;
    ARRAY(uint64_t) weights; /* By site, like the next two. */
    ARRAY(uint8_t) conditional;
    ARRAY(float[DIMENSIONS]) projections;
    ARRAY(uint32_t) met;
    size_t met_count;
};

static void meet_sites(struct cutter *cutter, const struct bough_batch *batch)
{
    for (size_t id = cutter->conditional.count; id < batch->site_count; id++) {
        *array_push(&cutter->conditional) = site_is_conditional(&batch->sites[id]);
        float *row = *array_push(&cutter->projections);
        for (uint64_t i = 0; i < DIMENSIONS; i++) {
            uint64_t key[] = {batch->sites[id].pc, i};
            row[i] = (float)(hash_bytes(key, sizeof key) >> 40) / (1 << 23) - 1;
        }
    }
    array_extend(&cutter->weights, batch->site_count);
    array_extend(&cutter->met, (size_t)batch->site_count + 1);
}

static void end_interval(struct cutter *cutter)
{
    struct intervals *intervals = cutter->intervals;
    struct interval *open = &cutter->open;
    open->length = cutter->clock - open->start;
    if (open->length == 0)
        return;
    struct block_vector vector = {cutter->met.items, cutter->met_count, cutter->weights.items};
    if (cutter->listener.take_vector)
        cutter->listener.take_vector(cutter->listener.context, intervals->list.count, &vector);
    for (size_t i = 0; i < vector.count; i++) {
        uint32_t site = vector.sites[i];
        double share = (double)vector.weights[site] / (double)open->length;
        for (size_t k = 0; k < DIMENSIONS; k++)
            open->point[k] += share * cutter->projections.items[site][k];
        cutter->weights.items[site] = 0;
    }
    cutter->met_count = 0;
    intervals->total_length += open->length;
    *array_push(&intervals->list) = *open;
    *open =
        (struct interval){open->thread, cutter->clock,
                          .conditionals_before = open->conditionals_before + open->conditionals};
    cutter->boundary = (cutter->clock / intervals->length + 1) * intervals->length;
}

/* Returns where the interval, or the batch, ends. */
static size_t weigh_events(struct cutter *cutter, const struct bough_batch *batch, size_t first)
{
    uint64_t *weights = cutter->weights.items, clock = cutter->clock, conditionals = 0;
    const uint64_t boundary = cutter->boundary;
    const uint8_t *conditional = cutter->conditional.items;
    const uint32_t *events = batch->events, *distances = batch->distances;
    size_t i = first;
    for (size_t count = batch->count; i < count && clock < boundary; i++) {
        uint32_t site = bough_event_site(events[i]);
        uint32_t weight = distances ? distances[i] : conditional[site];
        if (__builtin_expect(weights[site] == 0, 0) && weight > 0)
            cutter->met.items[cutter->met_count++] = site;
        weights[site] += weight;
        clock += weight;
        conditionals += conditional[site];
    }
    cutter->clock = clock;
    cutter->open.conditionals += conditionals;
    return i;
}

static bool take_slice(void *context, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    struct cutter *cutter = context;
    const struct interval_listener *listener = &cutter->listener;
    meet_sites(cutter, batch);
    if (batch->starts_stream) {
        end_interval(cutter);
        cutter->open = (struct interval){.thread = batch->thread};
        cutter->clock = 0;
        cutter->boundary = cutter->intervals->length;
    }
    size_t first = 0;
    do {
        size_t end = weigh_events(cutter, batch, first);
        struct slice part = slice_part(slice, first, end - first);
        if (listener->take_slice)
            listener->take_slice(listener->context, cutter->intervals->list.count, &part);
        if (cutter->clock >= cutter->boundary)
            end_interval(cutter);
        first = end;
    } while (first < batch->count);
    return cutter->intervals->list.count <= MOST_INTERVALS;
}

uint64_t usual_interval(uint64_t total)
{
    static const unsigned tenths[] = {20, 25, 20};
    uint64_t length = SHORTEST_DEFAULT;
    for (size_t i = 0; length * tenths[i % 3] / 10 <= total / FEWEST_DEFAULT_INTERVALS; i++)
        length = length * tenths[i % 3] / 10;
    return length;
}

static bool too_many(const struct subject *subject, struct bough_error *error)
{
    return fail(error, "%s: more than %s intervals; make --interval longer, or choose a --thread",
                subject->name, with_commas(MOST_INTERVALS).text);
}

static void finish(void *cutter)
{
    end_interval(cutter);
}

struct cutter *intervals_join(struct intervals *intervals, struct pass *pass, uint64_t length,
                              const struct interval_listener *listener, struct bough_error *error)
{
    struct subject *subject = pass->subject;
    const struct bough_summary *summary = bough_reader_summary(subject->reader);
    *intervals = (struct intervals){.in_instructions = summary->facts & BOUGH_INSTRUCTIONS};
    if (!length && !summary->totals_known && !take_census(subject, 0, error))
        return NULL;
    uint64_t total =
        intervals->in_instructions ? subject_instructions(subject) : subject_conditionals(subject);
    intervals->length = length ? length : usual_interval(total);
    if (summary->totals_known && total / intervals->length > MOST_INTERVALS) {
        too_many(subject, error);
        return NULL;
    }
    struct cutter *cutter = allocate(1, sizeof *cutter);
    *cutter = (struct cutter){intervals, subject, .listener = *listener};
    pass_add(pass, (struct consumer){listener->needs | BOUGH_UNCONDITIONALS | BOUGH_INSTRUCTIONS,
                                     take_slice, .finish = finish, .context = cutter});
    return cutter;
}

bool intervals_leave(struct cutter *cutter, struct bough_error *error)
{
    if (!cutter)
        return false;
    const struct subject *subject = cutter->subject;
    size_t count = cutter->intervals->list.count;
    free(cutter->weights.items);
    free(cutter->conditional.items);
    free(cutter->projections.items);
    free(cutter->met.items);
    free(cutter);
    if (count > MOST_INTERVALS)
        return too_many(subject, error);
    return count > 0 || fail(error, "%s: has no branches to cut into intervals", subject->name);
}

bool cut_intervals(struct intervals *intervals, struct subject *subject, uint64_t length,
                   const struct interval_listener *listener, struct bough_error *error)
{
    struct pass pass = {.subject = subject};
    struct cutter *cutter = intervals_join(intervals, &pass, length, listener, error);
    bool ran = cutter && pass_run(&pass, error);
    pass_free(&pass);
    return intervals_leave(cutter, ran ? error : &(struct bough_error){0}) && ran;
}
