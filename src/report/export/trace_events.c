/* Chrome's trace events, which Perfetto opens. A trace has no clock, so each thread starts at 0,
 * and its time is the sum of the metric: a nanosecond for each. */
#include "analysis/phases/program/program_phases.h"
#include "analysis/profile/call_timeline.h"
#include "base/text.h"
#include "report/export/viewers.h"
#include "symbols/names.h"

#include <jansson.h>

/* About 10 MB. */
enum { MOST_CALLS = 100000, GRANULARITY = 1000 };

struct event_writer {
    FILE *out;
    struct subject *subject;
    struct call_timeline calls;
    struct program_phases phases;
    /* By interval: the metric's sum over the thread up to its start, and in it. */
    double *before, *costs;
    bool has_written;
};

static bool join(void *context, struct pass *pass, struct bough_error *error)
{
    struct event_writer *writer = context;
    call_timeline_join(&writer->calls, pass);
    return activity_join(&writer->phases.activity, pass, 0, GRANULARITY, error);
}

/* Takes over the event. */
static void write_event(struct event_writer *writer, json_t *event)
{
    fputs(writer->has_written ? ",\n" : "", writer->out);
    writer->has_written = true;
    json_dumpf(event, writer->out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
}

static json_t *json_text(const char *bytes)
{
    char *text = text_printable(bytes);
    json_t *string = json_string(text);
    free(text);
    return string;
}

static void sum_intervals(struct event_writer *writer, enum metric metric)
{
    const struct activity *activity = &writer->phases.activity;
    const struct interval *intervals = activity->intervals.list.items;
    writer->before = allocate(activity->intervals.list.count, sizeof(double));
    writer->costs = allocate(activity->intervals.list.count, sizeof(double));
    for (size_t i = 0; i < activity->intervals.list.count; i++) {
        const struct interval_activity *doings = &activity->by_interval.items[i];
        writer->costs[i] = metric == METRIC_CYCLES
                               ? doings->cycles
                               : (double)(metric == METRIC_MISPREDICTS ? doings->mispredicts
                                                                       : intervals[i].length);
        if (i > 0 && intervals[i].thread == intervals[i - 1].thread)
            writer->before[i] = writer->before[i - 1] + writer->costs[i - 1];
    }
}

/* In whole nanoseconds, so that calls that share an end still nest. Even within an interval. */
static double time_at(const struct event_writer *writer, uint32_t thread, uint64_t clock)
{
    const struct interval *intervals = writer->phases.activity.intervals.list.items;
    size_t low = 0, high = writer->phases.activity.intervals.list.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (intervals[middle].thread < thread ||
            (intervals[middle].thread == thread && intervals[middle].start <= clock))
            low = middle;
        else
            high = middle;
    }
    return round(writer->before[low] + writer->costs[low] * (double)(clock - intervals[low].start) /
                                           (double)intervals[low].length);
}

static json_int_t process_of(const struct event_writer *writer, uint32_t thread)
{
    const struct bough_stream *stream = bough_reader_stream(writer->subject->reader, thread - 1);
    return stream ? stream->process : 1;
}

/* A thread's phases have a track of their own, after all the threads'. */
static json_int_t track_of(const struct event_writer *writer, uint32_t thread, bool of_phases)
{
    return thread +
           (of_phases ? (json_int_t)bough_reader_summary(writer->subject->reader)->threads : 0);
}

static void write_span(struct event_writer *writer, const char *name, bool is_phase,
                       struct timed_call span)
{
    double start = time_at(writer, span.thread, span.start),
           end = time_at(writer, span.thread, span.end);
    write_event(writer,
                json_pack("{s:o, s:s, s:s, s:f, s:f, s:I, s:I, s:{s:I}}", "name", json_text(name),
                          "cat", is_phase ? "phase" : "call", "ph", "X", "ts", start / 1000, "dur",
                          (end - start) / 1000, "pid", process_of(writer, span.thread), "tid",
                          track_of(writer, span.thread, is_phase), "args", "instructions",
                          (json_int_t)(span.end - span.start)));
}

static void name_tracks(struct event_writer *writer, uint32_t thread)
{
    for (int of_phases = 0; of_phases < 2; of_phases++)
        write_event(writer,
                    json_pack("{s:s, s:s, s:I, s:I, s:{s:o}}", "name", "thread_name", "ph", "M",
                              "pid", process_of(writer, thread), "tid",
                              track_of(writer, thread, of_phases), "args", "name",
                              json_sprintf("%sthread %u", of_phases ? "phases of " : "", thread)));
}

static void write_phases(struct event_writer *writer)
{
    const struct intervals *intervals = &writer->phases.activity.intervals;
    const struct interval *list = intervals->list.items;
    const uint32_t *labels = writer->phases.clustering.labels;
    for (size_t first = 0, last; first < intervals->list.count; first = last + 1) {
        for (last = first; last + 1 < intervals->list.count && labels[last + 1] == labels[first] &&
                           list[last + 1].thread == list[first].thread;)
            last++;
        if (first == 0 || list[first - 1].thread != list[first].thread)
            name_tracks(writer, list[first].thread);
        char name[] = {'p', 'h', 'a', 's', 'e', ' ', phase_letter(labels[first]), '\0'};
        write_span(writer, name, true,
                   (struct timed_call){list[first].thread, 0, list[first].start,
                                       list[last].start + list[last].length});
    }
}

static void write_all(struct event_writer *writer, enum metric metric)
{
    struct subject *subject = writer->subject;
    cluster_program_phases(&writer->phases, 0);
    sum_intervals(writer, metric);
    fprintf(writer->out,
            "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"nanosecond\":\"%s\"},\"traceEvents\":[\n",
            metric_name(metric));
    write_phases(writer);
    for (size_t i = writer->calls.calls.count; i-- > 0;) {
        struct timed_call call = writer->calls.calls.items[i];
        const struct known_function *function = &subject->functions.list.items[call.function];
        char *name = short_name(function->name);
        if (subject_selects(subject, function->site))
            write_span(writer, name, false, call);
        free(name);
    }
    fputs("\n]}\n", writer->out);
}

bool write_trace_events(FILE *out, struct subject *subject, enum metric metric, bool exact,
                        struct bough_error *error)
{
    if (metric > METRIC_CYCLES && metric < METRIC_COUNT)
        return fail(
            error,
            "--to trace-event goes by cycles, instructions or mispredicts; choose one of those");
    if (!(bough_reader_summary(subject->reader)->facts & BOUGH_INSTRUCTIONS))
        return fail(error, "%s: does not count instructions, so it has no time; use 'bough record'",
                    subject->name);
    struct event_writer writer = {
        out, subject, {.most_calls = MOST_CALLS}, .phases.subject = subject};
    struct cost_profile profile;
    struct profile_request request = {
        .exact = exact, .join = join, .context = &writer, .needs_every_event = true};
    bool done = profile_costs(&profile, subject, &request, error) &&
                activity_leave(&writer.phases.activity, error);
    if (done)
        write_all(&writer, metric == METRIC_COUNT ? METRIC_CYCLES : metric);
    cost_profile_free(&profile);
    call_timeline_free(&writer.calls);
    program_phases_free(&writer.phases);
    free(writer.before);
    free(writer.costs);
    return done;
}
