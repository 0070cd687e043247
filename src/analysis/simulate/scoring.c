#include "analysis/simulate/scoring.h"

#include "analysis/pass.h"
#include "base/text.h"
#include "formats/foreign.h"
#include "predict/model.h"
#include "trace/batch.h"

enum { MAX_PERIOD_ROWS = 4 << 20 };
enum stage { BETWEEN_STREAMS, WARMING_UP, SCORING, PAST_LIMIT };

struct run {
    struct scoring *scoring;
    struct subject *subject;
    struct bough_error *error;
    bool failed, windowed, filtered, scores_targets, runs_alone, has_marks;
    enum view_use view_use;
    uint64_t conditionals, expected_conditionals;

    /* The stream at hand. Its instruction clock runs only when there is a window. */
    struct predictor **predictors;
    enum stage stage;
    struct period period;
    uint64_t boundary; /* When the period ends. */
    uint64_t branch_clock, instruction_clock, stream_instructions;
    uint64_t last_conditional_at, period_began_at; /* On the instruction clock. */
    uint64_t *period_misses;                       /* By design. */

    struct view view;
    uint32_t positions[VIEW_SIZE];
};

static void count_executions(struct run *run)
{
    const struct bough_batch *batch = &run->view.batch;
    if (run->scoring->by_site) {
        uint64_t *by_event = array_extend(&run->scoring->by_event, 2 * (size_t)batch->site_count);
        for (size_t i = 0; i < batch->count; i++)
            by_event[batch->events[i]]++;
    }
    if (!run->filtered && !run->scores_targets) {
        run->period.branches[SCORES_DIRECTIONS] += run->view.count;
        return;
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (run->filtered && !subject_selects(run->subject, bough_event_site(batch->events[i])))
            continue;
        for (enum scope scope = 0; scope <= SCORES_ALL; scope++)
            run->period.branches[scope] +=
                scope_includes(scope, site_at(batch, i), bough_event_taken(batch->events[i]));
    }
}

static void count_misses(struct run *run, size_t design, size_t count)
{
    const struct bough_batch *batch = &run->view.batch;
    run->period_misses[design] += count;
    for (size_t i = 0; run->filtered && i < count; i++)
        run->period_misses[design] -=
            !subject_selects(run->subject, bough_event_site(batch->events[run->positions[i]]));
    if (run->scoring->by_site) {
        uint64_t *by_site = array_extend(&run->scoring->misses[design].by_site, batch->site_count);
        for (size_t i = 0; i < count; i++)
            by_site[bough_event_site(batch->events[run->positions[i]])]++;
    }
}

static void run_events(struct run *run, const struct bough_batch *batch, size_t first, size_t count)
{
    if (run->runs_alone) {
        struct bough_batch slice = batch_slice(batch, first, count);
        struct tally tally = predictor_run_alone(run->predictors[0], &slice);
        run->conditionals += tally.conditionals;
        run->branch_clock += tally.conditionals;
        if (run->stage == SCORING) {
            run->period.branches[SCORES_DIRECTIONS] += tally.conditionals;
            run->period_misses[0] += tally.misses;
        }
        return;
    }
    view_load(&run->view, batch, first, count, run->view_use);
    run->conditionals += run->view.count;
    run->branch_clock += run->view.count;
    if (run->stage == SCORING)
        count_executions(run);
    for (size_t i = 0; i < run->scoring->design_count; i++) {
        size_t missed = predictor_run_view(run->predictors[i], &run->view, run->positions);
        if (run->stage == SCORING)
            count_misses(run, i, missed);
    }
}

/* A mark is no branch, so only those that asked for marks are shown one. */
static void run_mark(struct run *run, const struct bough_batch *batch, size_t index)
{
    struct bough_batch mark = batch_slice(batch, index, 1);
    for (size_t i = 0; i < run->scoring->design_count; i++)
        if (design_facts(run->scoring->designs[i]) & BOUGH_MARKS)
            predictor_run(run->predictors[i], &mark, run->positions);
}

static void run_between_marks(struct run *run, const struct bough_batch *batch, size_t first,
                              size_t count)
{
    for (size_t end = first + count; first < end; first++) {
        size_t plain = run->has_marks ? events_before_mark(batch, first, end - first) : count;
        if (plain > 0)
            run_events(run, batch, first, plain);
        first += plain;
        if (first < end)
            run_mark(run, batch, first);
    }
}

static void begin_period(struct run *run, uint64_t start)
{
    const struct window *window = &run->scoring->window;
    uint64_t end = window->limit ? window->warmup + window->limit : UINT64_MAX;
    run->period = (struct period){.thread = run->period.thread, .start = start};
    run->stage = start < window->warmup ? WARMING_UP : start < end ? SCORING : PAST_LIMIT;
    run->boundary = run->stage == WARMING_UP ? window->warmup
                    : window->interval       ? MIN(start + window->interval, end)
                                             : end;
}

static void end_period(struct run *run, uint64_t instruction)
{
    struct scoring *scoring = run->scoring;
    run->period.instructions = instruction - MIN(run->period_began_at, instruction);
    run->period_began_at = instruction;
    if (run->stage != SCORING)
        return;
    scoring->total.instructions += run->period.instructions;
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        scoring->total.branches[scope] += run->period.branches[scope];
    bool kept = scoring->window.interval &&
                (scoring->window.in_instructions || run->period.start < run->branch_clock);
    if (kept)
        *array_push(&scoring->periods) = run->period;
    for (size_t i = 0; i < scoring->design_count; i++) {
        scoring->misses[i].total += run->period_misses[i];
        if (kept)
            *array_push(&scoring->misses[i].by_period) = run->period_misses[i];
        run->period_misses[i] = 0;
    }
    if (scoring->periods.count > MAX_PERIOD_ROWS)
        run->failed = !fail(run->error, "%s: more than %d intervals; make --interval longer",
                            run->subject->name, MAX_PERIOD_ROWS);
}

/* Runs the instruction clock over `count` events, unless the boundary could lie among them. */
static bool pass_quickly(struct run *run, const struct bough_batch *batch, size_t first,
                         size_t count)
{
    struct bough_batch slice = batch_slice(batch, first, count);
    uint64_t end = run->instruction_clock + (slice.distances ? batch_distance(&slice, count) : 0);
    if ((run->scoring->window.in_instructions ? end : run->branch_clock + count) >= run->boundary)
        return false;
    run->instruction_clock = end;
    for (; count > 0 && !site_is_conditional(site_at(&slice, count - 1)); count--)
        end -= slice.distances ? slice.distances[count - 1] : 0;
    run->last_conditional_at = count > 0 ? end : run->last_conditional_at;
    return true;
}

/* Runs the instruction clock over the events before the boundary, up to `most`, and returns their
 * number. A boundary in branches is placed at a conditional's instruction, so that it does not
 * depend on whether another predictor in the pass has asked for the unconditional branches. */
static size_t events_before_boundary(struct run *run, const struct bough_batch *batch, size_t first,
                                     size_t most)
{
    bool in_instructions = run->scoring->window.in_instructions;
    uint64_t branch = run->branch_clock;
    for (size_t i = 0; i < most; i++) {
        uint64_t instruction =
            run->instruction_clock + (batch->distances ? batch->distances[first + i] : 0);
        if ((in_instructions ? instruction : branch) >= run->boundary)
            return i;
        bool conditional = site_is_conditional(site_at(batch, first + i));
        run->instruction_clock = instruction;
        branch += conditional;
        run->last_conditional_at = conditional ? instruction : run->last_conditional_at;
    }
    return most;
}

static void cross_boundary(struct run *run)
{
    end_period(run,
               run->scoring->window.in_instructions ? run->boundary : run->last_conditional_at);
    begin_period(run, run->boundary);
}

/* The boundaries that lie after the last event, which the events did not reach, come first. */
static void end_stream(struct run *run)
{
    const struct bough_reader *reader = run->subject->reader;
    const struct bough_summary *summary = bough_reader_summary(reader);
    bool in_instructions = run->scoring->window.in_instructions;
    if (run->stage != BETWEEN_STREAMS) {
        uint64_t length = subject_is_cut(run->subject) ? run->stream_instructions
                          : summary->threads == 1
                              ? summary->instructions
                              : bough_reader_stream(reader, run->period.thread - 1)->instructions;
        while (!run->failed && run->stage != PAST_LIMIT && in_instructions &&
               run->boundary < length)
            cross_boundary(run);
        if (run->stage != PAST_LIMIT && !in_instructions && run->branch_clock == run->boundary)
            cross_boundary(run);
        end_period(run, run->windowed && !(summary->facts & BOUGH_INSTRUCTIONS) ? 0 : length);
        run->scoring->longest_stream =
            MAX(run->scoring->longest_stream, in_instructions ? length : run->branch_clock);
    }
    run->stage = BETWEEN_STREAMS;
    for (size_t i = 0; i < run->scoring->design_count; i++) {
        predictor_free(run->predictors[i]);
        run->predictors[i] = NULL;
    }
}

bool start_predictors(const struct scoring *scoring, const struct subject *subject,
                      struct predictor **predictors, struct bough_error *error)
{
    struct stream_start start = {.facts = bough_reader_summary(subject->reader)->facts};
    for (size_t i = 0; i < scoring->design_count; i++) {
        if (!(predictors[i] = predictor_create(scoring->designs[i], error)))
            return false;
        predictor_begin(predictors[i], &start);
    }
    return true;
}

static void begin_stream(struct run *run, uint32_t thread)
{
    end_stream(run);
    run->view.history = run->view.full_history = 0;
    run->branch_clock = run->instruction_clock = run->last_conditional_at = run->period_began_at =
        0;
    run->stream_instructions = 0;
    run->period.thread = thread;
    begin_period(run, 0);
    run->failed =
        run->failed || !start_predictors(run->scoring, run->subject, run->predictors, run->error);
}

static bool take_slice(void *context, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    struct run *run = context;
    const struct scoring *scoring = run->scoring;
    if (batch->starts_stream)
        begin_stream(run, batch->thread);
    run->stream_instructions += batch->instructions;
    for (size_t first = 0; first < batch->count && run->stage != PAST_LIMIT && !run->failed;) {
        size_t most = MIN(batch->count - first, VIEW_SIZE);
        size_t count = !run->windowed || pass_quickly(run, batch, first, most)
                           ? most
                           : events_before_boundary(run, batch, first, most);
        run_between_marks(run, batch, first, count);
        if (count < most)
            cross_boundary(run);
        first += count;
    }
    double share = run->expected_conditionals
                       ? (double)run->conditionals / (double)run->expected_conditionals
                       : foreign_progress(run->subject->reader);
    if (!run->failed && scoring->watch && !scoring->watch(scoring->context, share))
        run->failed = !fail(run->error, "%s: given up", run->subject->name);
    return !run->failed &&
           (run->stage != PAST_LIMIT || bough_reader_summary(run->subject->reader)->threads > 1);
}

/* Checks the request against the trace, and works out what to ask of the pass. */
static bool plan(struct run *run, unsigned *facts)
{
    const struct scoring *scoring = run->scoring;
    const struct window *window = &scoring->window;
    const struct bough_summary *trace = bough_reader_summary(run->subject->reader);
    run->windowed = window->warmup || window->limit || window->interval;
    run->filtered = filter_picks_sites(&run->subject->filter);
    run->expected_conditionals = trace->totals_known ? subject_conditionals(run->subject) : 0;
    bool reads_view = false;
    run->view_use = VIEW_ONLY_FULL_HISTORY;
    *facts = run->windowed ? BOUGH_INSTRUCTIONS : 0;
    for (size_t i = 0; i < scoring->design_count; i++) {
        const struct design *design = scoring->designs[i];
        if (!design_accepts(design, trace, run->subject->name, run->error))
            return false;
        if (design_uses_hindsight(design) && (window->warmup || window->interval))
            return fail(
                run->error,
                "%s: knows only whole runs; for --warmup or --interval, use profile:from=TRACE",
                design_name(design));
        *facts |= design_facts(design);
        run->view_use = design->ignores_histories ? run->view_use : VIEW_ANY_USE;
        reads_view |= !design->reads_only_batch;
        run->scores_targets |= design_scope(design) != SCORES_DIRECTIONS;
    }
    run->runs_alone = scoring->design_count == 1 && scoring->designs[0]->can_run_alone &&
                      !run->filtered && !scoring->by_site;
    run->has_marks = *facts & trace->facts & BOUGH_MARKS;
    if (!(*facts & BOUGH_UNCONDITIONALS))
        run->view_use = VIEW_ONLY_CONDITIONALS;
    if (!reads_view)
        run->view_use = VIEW_ONLY_COUNT;
    return !run->windowed || !window->in_instructions || trace->facts & BOUGH_INSTRUCTIONS ||
           fail(run->error,
                "%s: does not say which instruction each branch is; use --unit branches",
                run->subject->name);
}

static bool check_warmup(const struct run *run)
{
    const struct window *window = &run->scoring->window;
    if (window->warmup == 0 || run->scoring->longest_stream > window->warmup ||
        run->scoring->total.branches[SCORES_DIRECTIONS] > 0)
        return true;
    return fail(run->error,
                "%s: a warm-up of %s %s leaves nothing to score, as %s has %s; shorten --warmup",
                run->subject->name, with_commas(window->warmup).text,
                window->in_instructions ? "instructions" : "conditional branches",
                bough_reader_summary(run->subject->reader)->threads > 1 ? "the longest thread"
                                                                        : "the trace",
                with_commas(run->scoring->longest_stream).text);
}

bool score_trace(struct scoring *scoring, struct subject *subject, struct bough_error *error)
{
    struct run *run = allocate(1, sizeof *run);
    run->scoring = scoring;
    run->subject = subject;
    run->error = error;
    run->predictors = allocate(scoring->design_count, sizeof *run->predictors);
    run->period_misses = allocate(scoring->design_count, sizeof *run->period_misses);
    scoring->misses = allocate(scoring->design_count, sizeof *scoring->misses);

    struct consumer consumer = {.take = take_slice, .context = run};
    if (!plan(run, &consumer.needs) || !run_pass_for(subject, consumer, error))
        run->failed = true;
    if (run->failed)
        run->stage = BETWEEN_STREAMS;
    end_stream(run);
    if (!run->windowed)
        scoring->total.instructions = subject_instructions(subject);
    bool ok = !run->failed && check_warmup(run);
    free(run->predictors);
    free(run->period_misses);
    free(run);
    return ok;
}

void scoring_free(struct scoring *scoring)
{
    for (size_t i = 0; scoring->misses && i < scoring->design_count; i++) {
        free(scoring->misses[i].by_site.items);
        free(scoring->misses[i].by_period.items);
    }
    free(scoring->misses);
    free(scoring->by_event.items);
    free(scoring->periods.items);
}

uint64_t scoring_executions(const struct scoring *scoring, const struct subject *subject,
                            enum scope scope, uint32_t site)
{
    uint64_t count = 0;
    for (int taken = 0; taken < 2 && 2 * (size_t)site < scoring->by_event.count; taken++)
        if (scope_includes(scope, subject_site(subject, site), taken))
            count += scoring->by_event.items[bough_event(site, taken)];
    return count;
}
