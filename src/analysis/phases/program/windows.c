#include "analysis/phases/program/windows.h"

#include "analysis/phases/program/clusters.h"
#include "base/near_names.h"
#include "base/text.h"
#include "trace/parts.h"

#include <ctype.h>

/* Takes over `spans`. */
static void narrow(struct subject *subject, span_list spans)
{
    span_list_merge(&spans);
    if (subject->has_spans)
        span_list_intersect(&spans, &subject->spans);
    free(subject->spans.items);
    subject->spans = spans;
    subject->has_spans = true;
}

static bool no_such_part(const struct subject *subject, const struct parts *parts,
                         struct bough_error *error)
{
    if (parts->list.count == 0)
        return fail(error,
                    "%s: has no parts; record with --markers a program that dumps its counts",
                    subject->name);
    struct near_names near = {.wanted = subject->filter.part};
    for (size_t i = 0; i < parts->list.count; i++)
        near_names_offer(&near, parts->list.items[i].name);
    char *advice = near_names_finish(&near);
    error_set(error, "%s: has no part '%s'; %s", subject->name, subject->filter.part,
              advice ? advice : "'bough info' lists them");
    free(advice);
    return false;
}

static bool choose_part(struct subject *subject, struct bough_error *error)
{
    struct parts parts;
    bool found = parts_load(&parts, subject->reader, error);
    const struct part *part = found ? parts_find(&parts, subject->filter.part) : NULL;
    found = found && (part || no_such_part(subject, &parts, error));
    span_list spans = {0};
    for (size_t i = 0; part && i < part->spans.count; i++)
        *array_push(&spans) = part->spans.items[i];
    narrow(subject, spans);
    parts_free(&parts);
    return found;
}

static bool choose_instructions(struct subject *subject, struct bough_error *error)
{
    const struct filter *filter = &subject->filter;
    bool knows_totals = bough_reader_summary(subject->reader)->totals_known;
    span_list spans = {0};
    uint64_t longest = 0;
    const struct bough_stream *stream;
    for (uint32_t i = 0; (stream = bough_reader_stream(subject->reader, i)) || i == 0; i++) {
        *array_push(&spans) =
            (struct stream_span){.thread = i + 1, .from = filter->from, .to = filter->to};
        if (stream && subject_selects_stream(subject, stream))
            longest = MAX(longest, stream->instructions);
    }
    narrow(subject, spans);
    return !knows_totals || longest == 0 || filter->from < longest ||
           fail(error, "%s: --instructions begins past the end; its longest thread has %s",
                subject->name, with_commas(longest).text);
}

/* By its letter, as text shows it, or by its number, as CSV does. */
static bool is_named(const char *name, uint32_t cluster)
{
    char *end;
    if (isdigit((unsigned char)*name))
        return strtoull(name, &end, 10) == cluster && !*end;
    return name[0] == phase_letter(cluster) && !name[1];
}

static bool choose_phase(struct subject *subject, struct bough_error *error)
{
    /* The phases are the whole run's, whatever else is left out afterwards. */
    struct globs regions = subject->filter.regions;
    subject->filter.regions = (struct globs){0};
    struct intervals intervals;
    bool found = cut_intervals(&intervals, subject, subject->filter.phase_interval,
                               &(struct interval_listener){0}, error);
    subject->filter.regions = regions;
    if (found) {
        struct clustering clustering = cluster_intervals(&intervals, 0, FEWEST_CLUSTERS);
        span_list spans = {0};
        for (size_t i = 0; i < intervals.list.count; i++) {
            const struct interval *interval = &intervals.list.items[i];
            if (is_named(subject->filter.phase, clustering.labels[i]))
                *array_push(&spans) =
                    (struct stream_span){.thread = interval->thread,
                                         .from = interval->start,
                                         .to = interval->start + interval->length};
        }
        found =
            spans.count > 0 ||
            fail(error, "%s: has no phase '%s'; 'bough phases --program' shows the %zu that it has",
                 subject->name, subject->filter.phase, clustering.clusters.count);
        narrow(subject, spans);
        clustering_free(&clustering);
    }
    free(intervals.list.items);
    return found;
}

bool choose_spans(struct subject *subject, struct bough_error *error)
{
    const struct filter *filter = &subject->filter;
    if ((filter->to || filter->phase) &&
        !(bough_reader_summary(subject->reader)->facts & BOUGH_INSTRUCTIONS))
        return fail(error,
                    "%s: does not count the instructions between branches, which %s needs; use "
                    "'bough record'",
                    subject->name, filter->phase ? "--phase" : "--instructions");
    return (!filter->phase || choose_phase(subject, error)) &&
           (!filter->part || choose_part(subject, error)) &&
           (!filter->to || choose_instructions(subject, error));
}
