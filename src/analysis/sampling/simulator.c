/* The windows are dealt, in order, to a fixed number of lanes, so results do not depend on the
 * number of threads. A lane's predictor keeps what it has learnt from window to window, and from
 * thread to thread of the trace, since those mostly run the same code. */
#include "analysis/sampling/simulator.h"

#include "analysis/sampling/estimates.h"
#include "base/pipeline.h"
#include "trace/steps.h"

#include <math.h>

enum {
    LANES = 4,
    USUAL_CHUNK = 100000, /* In conditional branches, like the next four. */
    LEAST_WARM_UP = 200000,
    CROWDED_WARM_UP = 400000,
    MOST_WARM_UP = 600000,
    WARM_UP_PER_BRANCH = 60,
    WARM_UP_MISSES = 3000,
    /* A branch competes for the predictor's tables if it goes its rarer way this often. */
    BUSY_BRANCH = 50,
};

#define NO_CHUNK UINT64_MAX

struct lane {
    chunk_list chunks;
    ARRAY(struct window *) windows; /* For each of those; NULL if it only warms. */
    /* A thread's start gets a new predictor, as it does in an exact pass. */
    struct predictor *predictor, *veteran, *newcomer;
    struct window_counter counter;
    ARRAY(uint32_t) misses;
    ARRAY(uint64_t) missed; /* By bit. */
    /* Over a whole run: the misses by site, in the chunks from a turn on. */
    uint64_t *site_misses;
    size_t first_counted;
    bool failed;
    struct bough_error error;
};

struct window_simulator {
    const struct subject *subject;
    uint64_t **chunk_misses;
    uint64_t *chunks_before; /* By chunk: the one before it in its thread, or NO_CHUNK. */
    uint64_t warm_up;        /* In conditional branches. */
    struct lane lanes[LANES];
    size_t next_lane;
    struct lane *slots[LANES];
    const struct lane *failure;
};

void counter_take(struct window_counter *counter, const struct bough_batch *batch,
                  const uint32_t *misses, size_t miss_count)
{
    struct site_count *by_site = array_extend(&counter->by_site, batch->site_count);
    const uint32_t *events = batch->events;
    for (size_t i = 0, count = batch->count; i < count; i++)
        if (__builtin_expect(by_site[bough_event_site(events[i])].executed++ == 0, 0))
            *array_push(&counter->met) = bough_event_site(events[i]);
    for (size_t i = 0; i < miss_count; i++)
        by_site[bough_event_site(events[misses[i]])].misses++;
    counter->events += batch->count;
}

void counter_close(struct window_counter *counter, const struct subject *subject,
                   struct window *window)
{
    window->counts.count = 0;
    for (size_t i = 0; i < counter->met.count; i++) {
        uint32_t site = counter->met.items[i];
        struct site_count *count = &counter->by_site.items[site];
        if (needs_windows(subject, site))
            *array_push(&window->counts) =
                (struct site_count){site, count->executed, count->misses};
        *count = (struct site_count){0};
    }
    window->events = counter->events;
    counter->met.count = counter->events = 0;
}

void counter_free(struct window_counter *counter)
{
    free(counter->by_site.items);
    free(counter->met.items);
    *counter = (struct window_counter){0};
}

/* The more branches share the tables, the longer those take to refill. */
static uint64_t warm_up_length(const struct subject *subject)
{
    const struct bough_counts *counts = subject->census.counts;
    uint64_t busy = 0;
    for (uint32_t site = 0; site < subject_site_count(subject); site++)
        busy += MIN(counts[site].taken, counts[site].executed - counts[site].taken) >= BUSY_BRANCH;
    return MIN(MAX(busy * WARM_UP_PER_BRANCH, LEAST_WARM_UP), CROWDED_WARM_UP);
}

/* Only a miss makes an entry. */
void lengthen_warm_up(struct window_simulator *simulator, double miss_rate)
{
    simulator->warm_up =
        MAX(simulator->warm_up, (uint64_t)fmin(WARM_UP_MISSES / miss_rate, MOST_WARM_UP));
}

double window_cost(const struct window_simulator *simulator)
{
    return (double)(simulator->warm_up + USUAL_CHUNK);
}

/* Adds a chunk, after those before it that hold `warm_up` branches or that the lane lacks. */
static void add_chunk(const struct window_simulator *simulator, struct lane *lane, uint64_t chunk,
                      struct window *window)
{
    enum { MOST_WARMING_CHUNKS = 16 };
    uint64_t warming[MOST_WARMING_CHUNKS], length = USUAL_CHUNK / 2;
    uint64_t last = lane->chunks.count ? lane->chunks.items[lane->chunks.count - 1] : NO_CHUNK;
    size_t count = 0;
    for (uint64_t before = simulator->chunks_before[chunk];
         before != NO_CHUNK && before != last && length < simulator->warm_up &&
         count < MOST_WARMING_CHUNKS;
         before = simulator->chunks_before[before]) {
        warming[count++] = before;
        length += bough_reader_chunk(simulator->subject->reader, before)->conditionals;
    }
    while (count > 0)
        *array_push(&lane->chunks) = warming[--count];
    *array_push(&lane->chunks) = chunk;
    array_extend(&lane->windows, lane->chunks.count)[lane->chunks.count - 1] = window;
}

static bool resume_predictor(const struct window_simulator *simulator, struct lane *lane,
                             const struct bough_batch *batch)
{
    bool starts_thread = simulator->chunks_before[batch->chunk] == NO_CHUNK;
    struct predictor **predictor = starts_thread ? &lane->newcomer : &lane->veteran;
    if (starts_thread || !*predictor) {
        predictor_free(*predictor);
        *predictor = predictor_create(simulator->subject->core, &lane->error);
    }
    if (!(lane->predictor = *predictor))
        return false;
    predictor_begin(lane->predictor,
                    &(struct stream_start){bough_reader_summary(simulator->subject->reader)->facts,
                                           batch->call_stack, batch->call_depth});
    return true;
}

static void take_batch(struct lane *lane, const struct bough_batch *batch, size_t turn)
{
    uint32_t *misses = array_extend(&lane->misses, batch->count + 1);
    size_t count = predictor_run(lane->predictor, batch, misses), first = lane->counter.events;
    for (size_t i = 0; lane->site_misses && turn >= lane->first_counted && i < count; i++)
        lane->site_misses[bough_event_site(batch->events[misses[i]])]++;
    if (!lane->windows.items[turn])
        return;
    uint64_t *missed = array_extend(&lane->missed, (first + batch->count) / 64 + 1);
    for (size_t i = 0; i < count; i++)
        missed[(first + misses[i]) / 64] |= UINT64_C(1) << (first + misses[i]) % 64;
    counter_take(&lane->counter, batch, misses, count);
}

static void close_window(const struct window_simulator *simulator, struct lane *lane, size_t turn)
{
    struct window *window = lane->windows.items[turn];
    if (!window)
        return;
    size_t size = lane->missed.count * sizeof *lane->missed.items;
    uint64_t **stored = &simulator->chunk_misses[lane->chunks.items[turn]];
    free(*stored);
    *stored = memcpy(allocate(1, size), lane->missed.items, size);
    lane->missed.count = 0;
    counter_close(&lane->counter, simulator->subject, window);
    window->is_simulated = true;
}

static bool follow_chunks(const struct window_simulator *simulator, struct lane *lane,
                          struct bough_pass *source)
{
    const struct bough_batch *batch = NULL;
    if (!bough_pass_next(source, &batch, &lane->error))
        return false;
    for (size_t turn = 0; batch; turn++) {
        if (batch->chunk != lane->chunks.items[turn]) /* It has no events. */
            continue;
        bool goes_on =
            turn > 0 && simulator->chunks_before[batch->chunk] == lane->chunks.items[turn - 1];
        if (!goes_on && !resume_predictor(simulator, lane, batch))
            return false;
        do {
            take_batch(lane, batch, turn);
            if (!bough_pass_next(source, &batch, &lane->error))
                return false;
        } while (batch && batch->chunk == lane->chunks.items[turn]);
        close_window(simulator, lane, turn);
    }
    return true;
}

static bool deal_lane(void *context, size_t slot)
{
    struct window_simulator *simulator = context;
    if (simulator->next_lane == LANES)
        return false;
    simulator->slots[slot] = &simulator->lanes[simulator->next_lane++];
    return true;
}

/* It asks for the facts that the profile's pass will, so the two share a route. */
static bool run_lane(void *context, size_t slot)
{
    const struct window_simulator *simulator = context;
    struct lane *lane = simulator->slots[slot];
    if (lane->chunks.count == 0)
        return true;
    struct bough_pass_options options = {.size = sizeof options,
                                         .facts = EVERY_EVENT | BOUGH_TARGETS | BOUGH_INSTRUCTIONS,
                                         .chunks = lane->chunks.items,
                                         .chunk_count = lane->chunks.count};
    struct bough_pass *source = bough_pass_open(simulator->subject->reader, &options, &lane->error);
    lane->failed = !source || !follow_chunks(simulator, lane, source);
    bough_pass_close(source);
    return true;
}

static bool end_lane(void *context, size_t slot)
{
    struct window_simulator *simulator = context;
    struct lane *lane = simulator->slots[slot];
    lane->chunks.count = lane->windows.count = 0;
    simulator->failure = lane->failed ? lane : NULL;
    return !lane->failed;
}

static bool run_lanes(struct window_simulator *simulator, struct bough_error *error)
{
    static const struct pipeline_stage stages[] = {
        {deal_lane, false}, {run_lane, true}, {end_lane, false}};
    simulator->next_lane = 0;
    pipeline_run(stages, COUNT_OF(stages), LANES,
                 MIN(MAX(simulator->subject->workers, 1), LANES) - 1, simulator);
    if (simulator->failure)
        *error = simulator->failure->error;
    return !simulator->failure;
}

bool simulate_windows(struct window_simulator *simulator, struct window_layout *layout,
                      struct bough_error *error)
{
    struct window *first = layout->windows.items, *end = first + layout->windows.count;
    size_t count = 0, dealt = 0;
    for (struct window *window = first; window < end; window++)
        count += !window->is_simulated;
    for (struct window *window = first; window < end && dealt < count; window++)
        if (!window->is_simulated)
            add_chunk(simulator, &simulator->lanes[dealt++ * LANES / count],
                      layout->chunks.items[window->place], window);
    return run_lanes(simulator, error);
}

bool simulate_whole(struct window_simulator *simulator, struct window_layout *layout,
                    uint64_t *site_misses, struct bough_error *error)
{
    uint32_t site_count = subject_site_count(simulator->subject);
    struct window *window = layout->windows.items;
    for (size_t place = 0; place < layout->chunks.count; place++) {
        struct lane *lane = &simulator->lanes[place * LANES / layout->chunks.count];
        window += place == window->end;
        add_chunk(simulator, lane, layout->chunks.items[place],
                  place == window->place ? window : NULL);
        if (!lane->site_misses) {
            lane->site_misses = allocate(site_count, sizeof *lane->site_misses);
            lane->first_counted = lane->chunks.count - 1;
        }
    }
    bool done = run_lanes(simulator, error);
    for (struct lane *lane = simulator->lanes; lane < simulator->lanes + LANES; lane++) {
        for (uint32_t site = 0; lane->site_misses && site < site_count; site++)
            site_misses[site] += lane->site_misses[site];
        free(lane->site_misses);
        lane->site_misses = NULL;
    }
    return done;
}

struct window_simulator *simulator_create(struct subject *subject, uint64_t **chunk_misses)
{
    struct window_simulator *simulator = allocate(1, sizeof *simulator);
    simulator->subject = subject;
    simulator->chunk_misses = chunk_misses;
    simulator->warm_up = warm_up_length(subject);
    simulator->chunks_before = allocate(reader_chunk_count(subject->reader), sizeof(uint64_t));
    chunk_list chunks = list_chunks(subject);
    for (size_t i = 0; i < chunks.count; i++) {
        bool follows = i > 0 && bough_reader_chunk(subject->reader, chunks.items[i - 1])->thread ==
                                    bough_reader_chunk(subject->reader, chunks.items[i])->thread;
        simulator->chunks_before[chunks.items[i]] = follows ? chunks.items[i - 1] : NO_CHUNK;
    }
    free(chunks.items);
    return simulator;
}

void simulator_free(struct window_simulator *simulator)
{
    for (struct lane *lane = simulator->lanes; lane < simulator->lanes + LANES; lane++) {
        free(lane->chunks.items);
        free(lane->windows.items);
        predictor_free(lane->veteran);
        predictor_free(lane->newcomer);
        counter_free(&lane->counter);
        free(lane->misses.items);
        free(lane->missed.items);
    }
    free(simulator->chunks_before);
    free(simulator);
}
