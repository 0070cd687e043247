/* Batches go through a pipeline: they are read, predicted, fetched, timed and delivered. Only
 * timing takes them out of order, and it carries nothing from one slot to the next, so results do
 * not depend on the number of threads. */
#include "analysis/pass.h"

#include "analysis/clock.h"
#include "analysis/delivery.h"
#include "base/pipeline.h"
#include "trace/cache_section.h"
#include "trace/steps.h"

enum {
    /* Enough to be worth a hand-over between threads, and few enough for a second-level cache. */
    SLOT_EVENTS = 12000,
    MOST_HELPERS = 15,
    SLOTS_PER_THREAD = 4,
    /* After code that it has not seen, these only warm the front end. */
    FRONT_END_WARM_UP = 2,
};

/* Events of one chunk, on their way. */
struct slot {
    struct batch_copy copy;
    struct slice slice;
    enum chunk_use use;
    bool starts_model; /* The core has not seen the events just before. */
    ARRAY(uint8_t) missed;
    ARRAY(uint32_t) missed_selects; /* Those that would be missed if they were branches. */
    ARRAY(struct timed_event) timed;
    ARRAY(struct event_time) times;
    ARRAY(uint16_t) stalls;
    ARRAY(struct cache_outcome)
    outcomes; /* By instruction, if it is timed and the trace has them. */
    ARRAY(struct event_miss) cache_misses;
};

struct run {
    struct pass *pass;
    struct subject *subject;
    unsigned needs;
    struct slot *slots;

    struct bough_pass *source;
    const struct bough_batch *ahead; /* Read, but in no slot yet. */
    struct bough_chunk last_chunk;
    enum chunk_use last_use;
    struct outcome_reader *outcomes;
    uint64_t clock; /* The instructions of the thread up to the last event read. */
    bool has_read, has_ended, read_failed;
    struct bough_error read_error;

    struct predictor *predictor;
    size_t predicted; /* Events of the chunk at hand. */
    ARRAY(uint32_t) misses;
    bool model_failed;
    struct bough_error model_error;

    uint32_t penalty;
    bool was_fetching;
    unsigned slots_to_warm;

    struct delivery delivery;
    uint64_t done, total; /* In conditional branches. */
};

static size_t misses_before(const struct slice *slice, size_t event)
{
    size_t low = 0, high = slice->cache_miss_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (slice->cache_misses[middle].event < event)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct slice slice_part(const struct slice *slice, size_t first, size_t count)
{
    struct slice part = *slice;
    part.batch = batch_slice(&slice->batch, first, count);
    part.follows_gap &= first == 0;
    part.places = slice->places ? slice->places + first : NULL;
    part.missed = slice->missed ? slice->missed + first : NULL;
    part.timed = slice->timed ? slice->timed + first : NULL;
    part.times = slice->times ? slice->times + first : NULL;
    uint64_t instructions =
        slice->stalls || slice->outcomes ? batch_distance(&slice->batch, first) : 0;
    part.stalls = slice->stalls ? slice->stalls + instructions : NULL;
    part.outcomes = slice->outcomes ? slice->outcomes + instructions : NULL;
    part.first_event += first;
    size_t before = misses_before(slice, part.first_event);
    part.cache_misses = before ? slice->cache_misses + before : slice->cache_misses;
    part.cache_miss_count = misses_before(slice, part.first_event + count) - before;
    return part;
}

static bool read_ahead(struct run *run)
{
    if (!run->ahead && !run->has_ended) {
        run->read_failed = !bough_pass_next(run->source, &run->ahead, &run->read_error);
        run->has_ended = !run->ahead;
        run->has_read |= !run->has_ended;
    }
    return !run->has_ended;
}

static void place_slot(struct run *run, struct slot *slot, const struct bough_batch *batch)
{
    slot->slice = (struct slice){.batch = *batch, .follows_gap = batch->starts_stream};
    const struct bough_chunk *chunk = bough_reader_chunk(run->subject->reader, batch->chunk);
    if (batch->starts_chunk && chunk) {
        const struct bough_chunk *last = &run->last_chunk;
        slot->slice.follows_gap |=
            chunk->instructions_before != last->instructions_before + last->instructions ||
            chunk->conditionals_before != last->conditionals_before + last->conditionals;
        run->last_chunk = *chunk;
    }
    const uint8_t *uses = run->pass->chunk_uses;
    slot->use = uses && chunk ? uses[batch->chunk] : CHUNK_TIMED;
    slot->starts_model = slot->slice.follows_gap || run->last_use == CHUNK_UNUSED;
    run->last_use = slot->use;
}

static void place_misses(struct slot *slot, const outcome_list *misses)
{
    const uint32_t *distances = slot->slice.batch.distances;
    uint32_t event = 0;
    uint64_t start = 0;
    slot->cache_misses.count = 0;
    for (const struct placed_outcome *miss = misses->items;
         miss && miss < misses->items + misses->count; miss++) {
        if (!outcome_missed(miss->outcome))
            continue;
        while (miss->instruction >= start + distances[event])
            start += distances[event++];
        *array_push(&slot->cache_misses) =
            (struct event_miss){.event = event,
                                .instruction = (uint32_t)(miss->instruction - start),
                                .outcome = miss->outcome};
    }
    slot->slice.cache_misses = slot->cache_misses.items;
    slot->slice.cache_miss_count = slot->cache_misses.count;
}

static bool read_outcomes(struct run *run, struct slot *slot)
{
    enum { MOST_INSTRUCTIONS = 1 << 26 }; /* Only a damaged trace has more in a slot. */
    const struct bough_batch *batch = &slot->slice.batch;
    uint64_t start = slot->slice.follows_gap ? batch->instructions_before : run->clock;
    uint64_t count = batch_distance(batch, batch->count);
    run->clock = start + count;
    slot->outcomes.count = 0;
    if (count > MOST_INSTRUCTIONS)
        return true;
    struct cache_outcome *all =
        slot->use == CHUNK_TIMED ? array_extend(&slot->outcomes, count) : NULL;
    const outcome_list *misses =
        outcomes_read(run->outcomes, batch->thread, start, count, all, &run->read_error);
    if (misses)
        place_misses(slot, misses);
    slot->slice.outcomes = all;
    run->read_failed = !misses;
    return misses;
}

static bool read_slot(void *context, size_t index)
{
    struct run *run = context;
    struct slot *slot = &run->slots[index];
    if (!read_ahead(run))
        return false;
    place_slot(run, slot, run->ahead);
    if (!(run->needs & NEEDS_MISSES)) {
        run->ahead = NULL;
        return true;
    }
    batch_copy_set(&slot->copy, run->ahead);
    run->ahead = NULL;
    /* Reading on may move the sites of a trace that has no chunks. */
    while (slot->copy.batch.count < SLOT_EVENTS && run->last_chunk.thread && read_ahead(run) &&
           !run->ahead->starts_chunk) {
        batch_copy_append(&slot->copy, run->ahead);
        run->ahead = NULL;
    }
    slot->slice.batch = slot->copy.batch;
    return !run->outcomes || (!run->read_failed && read_outcomes(run, slot));
}

static bool start_predictor(struct run *run, const struct bough_batch *batch)
{
    predictor_free(run->predictor);
    run->predictor = predictor_create(run->subject->core, &run->model_error);
    run->model_failed = !run->predictor;
    if (run->predictor)
        predictor_begin(run->predictor,
                        &(struct stream_start){bough_reader_summary(run->subject->reader)->facts,
                                               batch->call_stack, batch->call_depth});
    return !run->model_failed;
}

/* As predictor_run. */
static size_t recall_misses(struct run *run, const struct bough_batch *batch, uint32_t *misses)
{
    const uint64_t *words = run->pass->chunk_misses[batch->chunk];
    size_t first = batch->starts_chunk ? 0 : run->predicted, count = 0;
    run->predicted = first + batch->count;
    for (size_t word = first / 64; word * 64 < run->predicted; word++)
        for (uint64_t bits = words[word]; bits; bits &= bits - 1) {
            size_t place = word * 64 + (size_t)__builtin_ctzll(bits) - first;
            misses[count] = (uint32_t)place;
            count += place < batch->count;
        }
    return count;
}

static bool predict_slot(void *context, size_t index)
{
    struct run *run = context;
    struct slot *slot = &run->slots[index];
    const struct bough_batch *batch = &slot->slice.batch;
    if (!(run->needs & NEEDS_MISSES) || slot->use == CHUNK_UNUSED)
        return true;
    bool recalls = run->pass->chunk_misses;
    if (!recalls && (batch->starts_stream || !run->predictor) && !start_predictor(run, batch))
        return false;
    uint32_t *misses = array_extend(&run->misses, batch->count + 1);
    size_t count =
        recalls ? recall_misses(run, batch, misses) : predictor_run(run->predictor, batch, misses);
    uint8_t *missed = memset(array_extend(&slot->missed, batch->count), 0, batch->count);
    slot->missed_selects.count = 0;
    for (size_t i = 0; i < count; i++)
        if (site_is_select(&batch->sites[bough_event_site(batch->events[misses[i]])]))
            *array_push(&slot->missed_selects) = misses[i];
        else
            missed[misses[i]] = 1;
    slot->slice.missed = missed;
    return true;
}

static bool fetch_slot(void *context, size_t index)
{
    struct run *run = context;
    struct slot *slot = &run->slots[index];
    const struct bough_batch *batch = &slot->slice.batch;
    bool goes_on = run->was_fetching && !slot->starts_model;
    run->was_fetching = run->pass->front_end && slot->use == CHUNK_TIMED;
    if (!run->was_fetching)
        return true;
    if (!goes_on)
        run->slots_to_warm =
            run->pass->chunk_uses && batch->instructions_before ? FRONT_END_WARM_UP + 1 : 0;
    front_end_run(run->pass->front_end, batch, !goes_on, slot->slice.missed,
                  array_extend(&slot->timed, batch->count));
    run->slots_to_warm -= run->slots_to_warm > 0;
    if (run->slots_to_warm > 0)
        return true;
    for (size_t i = 0; i < slot->missed_selects.count; i++)
        slot->timed.items[slot->missed_selects.items[i]].kind |= SELECT_WOULD_MISS;
    slot->slice.timed = slot->timed.items;
    return true;
}

static bool time_slot(void *context, size_t index)
{
    enum { MOST_STALLS = 1 << 26 }; /* Only a damaged trace has more instructions in a slot. */
    struct run *run = context;
    struct slot *slot = &run->slots[index];
    struct slice *slice = &slot->slice;
    if (!slice->timed)
        return true;
    struct timing_job job = {design_cpu(run->subject->core),
                             run->penalty,
                             slice->timed,
                             slice->batch.count,
                             slice->outcomes,
                             .times = array_extend(&slot->times, slice->batch.count)};
    uint64_t instructions =
        run->needs & NEEDS_STALLS ? batch_distance(&slice->batch, job.count) : 0;
    slot->stalls.count = 0;
    if (instructions > 0 && instructions <= MOST_STALLS)
        job.stalls = array_extend(&slot->stalls, instructions);
    back_end_run(&job);
    slice->times = job.times;
    slice->stalls = job.stalls;
    return true;
}

static bool deliver_slot_aside(void *context, size_t index)
{
    struct run *run = context;
    deliver_aside(&run->delivery, run->slots[index].slice);
    return true;
}

static bool deliver_slot(void *context, size_t index)
{
    struct run *run = context;
    const struct slot *slot = &run->slots[index];
    const struct bough_batch *batch = &slot->slice.batch;
    const struct bough_chunk *chunk = bough_reader_chunk(run->subject->reader, batch->chunk);
    run->done += !chunk ? batch->count : batch->starts_chunk ? chunk->conditionals : 0;
    bool goes_on = deliver(&run->delivery, slot->slice, slot->use != CHUNK_UNUSED);
    if (run->subject->progress)
        run->subject->progress(run->done, run->total);
    return goes_on;
}

static int by_thread(const void *left, const void *right, void *reader)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    uint32_t x = bough_reader_chunk(reader, a)->thread, y = bough_reader_chunk(reader, b)->thread;
    return x != y ? (x > y) - (x < y) : (a > b) - (a < b);
}

chunk_list list_chunks(const struct subject *subject)
{
    chunk_list chunks = {0};
    array_extend(&chunks, 0);
    const struct bough_chunk *chunk;
    for (uint64_t id = 0; (chunk = bough_reader_chunk(subject->reader, id)); id++)
        if (subject_selects_stream(subject,
                                   bough_reader_stream(subject->reader, chunk->thread - 1)))
            *array_push(&chunks) = id;
    qsort_r(chunks.items, chunks.count, sizeof(uint64_t), by_thread, subject->reader);
    return chunks;
}

/* The call stack, and a core that is to be exact, must see a thread from its start. */
static chunk_list choose_chunks(struct run *run)
{
    const struct pass *pass = run->pass;
    const struct subject *subject = run->subject;
    bool skips = pass->skips_unused && subject->filter.regions.count == 0;
    bool needs_past = run->needs & (NEEDS_STACK | NEEDS_MISSES);
    chunk_list chunks = list_chunks(subject);
    size_t kept = 0, span = 0;
    for (size_t i = 0; i < chunks.count; i++) {
        const struct bough_chunk *chunk = bough_reader_chunk(subject->reader, chunks.items[i]);
        const struct stream_span *spans = subject->spans.items;
        while (span < subject->spans.count && (spans[span].thread < chunk->thread ||
                                               (spans[span].thread == chunk->thread &&
                                                spans[span].to < chunk->instructions_before)))
            span++;
        bool in_span =
            span < subject->spans.count && spans[span].thread == chunk->thread &&
            (needs_past || spans[span].from <= chunk->instructions_before + chunk->instructions);
        if ((subject->has_spans && !in_span) ||
            (skips && pass->chunk_uses && pass->chunk_uses[chunks.items[i]] == CHUNK_UNUSED))
            continue;
        chunks.items[kept++] = chunks.items[i];
        run->total += chunk->conditionals;
    }
    chunks.count = kept;
    return chunks;
}

static bool no_such_stream(const struct subject *subject, bool thread, struct bough_error *error)
{
    return fail(error, "%s: has no %s %u; 'bough info --threads' lists them", subject->name,
                thread ? "thread" : "process",
                thread ? subject->filter.thread : subject->filter.process);
}

static bool check_streams(const struct subject *subject, struct bough_error *error)
{
    const struct bough_summary *summary = bough_reader_summary(subject->reader);
    const struct filter *filter = &subject->filter;
    if (!summary->totals_known)
        return true;
    if (filter->thread > summary->threads || filter->process > summary->processes)
        return no_such_stream(subject, filter->thread > summary->threads, error);
    const struct bough_stream *stream =
        filter->thread ? bough_reader_stream(subject->reader, filter->thread - 1) : NULL;
    if (stream && !subject_selects_stream(subject, stream))
        return fail(error, "%s: thread %u is in process %u; drop --process", subject->name,
                    stream->thread, stream->process);
    return true;
}

static bool starts_region(void *context, uint32_t function)
{
    struct subject *subject = context;
    return globs_match_function(&subject->filter.regions, subject->locator,
                                subject->functions.list.items[function].site);
}

static bool gather_needs(struct run *run, struct bough_error *error)
{
    struct subject *subject = run->subject;
    const struct bough_summary *summary = bough_reader_summary(subject->reader);
    bool has_regions = subject->filter.regions.count > 0;
    if (has_regions && !(summary->facts & BOUGH_UNCONDITIONALS))
        return fail(error,
                    "%s: holds no calls or returns, which --within needs; use 'bough record'",
                    subject->name);
    run->needs =
        (has_regions ? NEEDS_STACK : 0) | (subject_is_cut(subject) ? BOUGH_INSTRUCTIONS : 0);
    for (size_t i = 0; i < run->pass->consumers.count; i++)
        run->needs |= run->pass->consumers.items[i].needs;
    if (run->needs & NEEDS_STACK) {
        run->needs |= STACK_FACTS;
        run->pass->stack =
            call_stack_create(&subject->functions, has_regions ? starts_region : NULL, subject);
    }
    if (!(run->needs & (NEEDS_MISSES | NEEDS_CYCLES)))
        return true;
    run->needs |= NEEDS_MISSES | design_facts(subject_core(subject)) |
                  (run->pass->chunk_misses ? EVERY_EVENT : 0);
    if (run->needs & NEEDS_CYCLES && !subject_load_code(subject, error))
        return false;
    if (run->needs & NEEDS_CYCLES && subject_is_timed(subject)) {
        run->needs |= BOUGH_INSTRUCTIONS;
        run->penalty = timed_penalty(subject);
        if (subject_has_caches(subject) &&
            !(run->outcomes = outcome_reader_open(subject->reader, error)))
            return false;
        run->pass->front_end =
            front_end_create(design_cpu(subject->core), subject->code, run->outcomes);
    }
    return design_accepts(subject->core, summary, subject->name, error);
}

static void run_stages(struct run *run, unsigned helpers)
{
    static const struct pipeline_stage stages[] = {
        {read_slot, false}, {predict_slot, false},       {fetch_slot, false},
        {time_slot, true},  {deliver_slot_aside, false}, {deliver_slot, false}};
    size_t slot_count = helpers ? SLOTS_PER_THREAD * (helpers + 1) : 1;
    run->slots = allocate(slot_count, sizeof *run->slots);
    pipeline_run(stages, COUNT_OF(stages), slot_count, helpers, run);
    for (size_t i = 0; i < slot_count; i++) {
        batch_copy_free(&run->slots[i].copy);
        free(run->slots[i].missed.items);
        free(run->slots[i].missed_selects.items);
        free(run->slots[i].timed.items);
        free(run->slots[i].times.items);
        free(run->slots[i].stalls.items);
        free(run->slots[i].outcomes.items);
        free(run->slots[i].cache_misses.items);
    }
    free(run->slots);
    free(run->misses.items);
    predictor_free(run->predictor);
    delivery_free(&run->delivery);
}

static bool read_and_deliver(struct run *run, struct bough_error *error)
{
    struct subject *subject = run->subject;
    bool has_chunks = bough_reader_chunk(subject->reader, 0), models = run->needs & NEEDS_MISSES;
    chunk_list chunks = choose_chunks(run);
    struct bough_pass_options options = {.size = sizeof options,
                                         .facts = run->needs & UINT8_MAX,
                                         .thread = subject->filter.thread,
                                         .process = subject->filter.process,
                                         .workers = models ? 0 : subject->workers,
                                         .chunks = has_chunks ? chunks.items : NULL,
                                         .chunk_count = chunks.count};
    run->delivery = (struct delivery){
        run->pass, .facts = options.facts & bough_reader_summary(subject->reader)->facts};
    run->source = (run->needs & TAKES_STEPS ? open_pass_of_steps
                                            : bough_pass_open)(subject->reader, &options, error);
    if (run->source)
        run_stages(run, models && has_chunks && subject->workers
                            ? MIN(subject->workers - 1, MOST_HELPERS)
                            : 0);
    bough_pass_close(run->source);
    free(chunks.items);
    if (subject->progress)
        subject->progress(1, 1);
    if (run->read_failed || run->model_failed)
        *error = run->read_failed ? run->read_error : run->model_error;
    const struct filter *filter = &subject->filter;
    /* A format of one stream does not read on, and so learns no totals, if asked for another. */
    if (run->source && !run->read_failed && !run->has_read && !has_chunks &&
        (filter->thread > 1 || filter->process > 1))
        return no_such_stream(subject, filter->thread > 1, error);
    return run->source && !run->read_failed && !run->model_failed;
}

void pass_add(struct pass *pass, struct consumer consumer)
{
    *array_push(&pass->consumers) = consumer;
}

bool pass_run(struct pass *pass, struct bough_error *error)
{
    struct run run = {.pass = pass, .subject = pass->subject};
    bool done = check_streams(pass->subject, error) && gather_needs(&run, error) &&
                read_and_deliver(&run, error) && check_streams(pass->subject, error);
    outcome_reader_close(run.outcomes);
    if (!done)
        return false;
    for (size_t i = 0; i < pass->consumers.count; i++)
        if (pass->consumers.items[i].finish)
            pass->consumers.items[i].finish(pass->consumers.items[i].context);
    return true;
}

void pass_free(struct pass *pass)
{
    free(pass->consumers.items);
    call_stack_free(pass->stack);
    front_end_free(pass->front_end);
}

bool run_pass_for(struct subject *subject, struct consumer consumer, struct bough_error *error)
{
    struct pass pass = {.subject = subject};
    pass_add(&pass, consumer);
    bool done = pass_run(&pass, error);
    pass_free(&pass);
    return done;
}
