#include "analysis/subject.h"

#include "trace/steps.h"

#include <sched.h>
#include <string.h>

enum verdict { UNJUDGED, SELECTED, REJECTED };

static unsigned core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

void subject_init(struct subject *subject, const char *name, struct bough_reader *reader,
                  const struct filter *filter)
{
    unsigned cores = core_count();
    *subject = (struct subject){.name = name,
                                .reader = reader,
                                .locator = locator_open(reader),
                                .filter = *filter,
                                .workers = cores > 1 ? cores : 0};
}

void subject_close(struct subject *subject)
{
    locator_close(subject->locator);
    bough_reader_close(subject->reader);
    free(subject->verdicts.items);
    *subject = (struct subject){0};
}

bool subject_selects(struct subject *subject, uint32_t site)
{
    if (!filter_picks_sites(&subject->filter))
        return true;
    if (site >= subject->verdicts.count)
        array_extend(&subject->verdicts, site + 1);
    uint8_t *verdict = &subject->verdicts.items[site];
    if (*verdict == UNJUDGED)
        *verdict =
            filter_selects_site(&subject->filter, subject->locator, site) ? SELECTED : REJECTED;
    return *verdict == SELECTED;
}

bool subject_selects_any(struct subject *subject)
{
    for (uint32_t site = 0; site < subject_site_count(subject); site++)
        if (subject_selects(subject, site))
            return true;
    return !filter_picks_sites(&subject->filter);
}

bool subject_selects_stream(const struct subject *subject, const struct bough_stream *stream)
{
    const struct filter *filter = &subject->filter;
    return (!filter->thread || filter->thread == stream->thread) &&
           (!filter->process || filter->process == stream->process);
}

const struct bough_site *subject_site(const struct subject *subject, uint32_t site)
{
    uint32_t count;
    return &bough_reader_sites(subject->reader, &count)[site];
}

uint32_t subject_site_count(const struct subject *subject)
{
    uint32_t count;
    bough_reader_sites(subject->reader, &count);
    return count;
}

const char *subject_note(const struct subject *subject, const char *key)
{
    const char *text, *found;
    for (size_t i = 0; (text = bough_reader_note(subject->reader, i, &found)); i++)
        if (strcmp(found, key) == 0)
            return text;
    return NULL;
}

static struct bough_stream selected_totals(const struct subject *subject)
{
    const struct bough_summary *summary = bough_reader_summary(subject->reader);
    if ((!subject->filter.thread && !subject->filter.process) || summary->threads <= 1)
        return (struct bough_stream){.instructions = summary->instructions,
                                     .conditionals = summary->conditionals};
    struct bough_stream totals = {0};
    const struct bough_stream *stream;
    for (uint32_t i = 0; (stream = bough_reader_stream(subject->reader, i)); i++) {
        if (subject_selects_stream(subject, stream)) {
            totals.instructions += stream->instructions;
            totals.conditionals += stream->conditionals;
        }
    }
    return totals;
}

uint64_t subject_instructions(const struct subject *subject)
{
    return selected_totals(subject).instructions;
}

uint64_t subject_conditionals(const struct subject *subject)
{
    return selected_totals(subject).conditionals;
}

int subject_compare_sites(const struct subject *subject, uint32_t a, uint32_t b)
{
    uint64_t left = subject_site(subject, a)->pc, right = subject_site(subject, b)->pc;
    if (left != right)
        return left < right ? -1 : 1;
    return (a > b) - (a < b);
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

bool subject_scan(struct subject *subject, const struct scan *scan, struct bough_error *error)
{
    if (!check_streams(subject, error))
        return false;
    struct bough_pass_options options = {.size = sizeof options,
                                         .facts = scan->facts,
                                         .thread = subject->filter.thread,
                                         .process = subject->filter.process,
                                         .workers = subject->workers,
                                         .chunks = scan->chunks,
                                         .chunk_count = scan->chunk_count};
    struct bough_pass *pass =
        (scan->by_steps ? open_pass_of_steps : bough_pass_open)(subject->reader, &options, error);
    if (!pass)
        return false;
    bool is_native = bough_reader_chunk(subject->reader, 0) != NULL;
    uint64_t total = is_native ? subject_conditionals(subject) : 0, done = 0;
    const struct bough_batch *batch;
    bool read, empty = true;
    while ((read = bough_pass_next(pass, &batch, error)) && batch &&
           scan->take(scan->context, batch)) {
        empty = false;
        if (!is_native)
            done += batch->count;
        else if (batch->starts_chunk)
            done += bough_reader_chunk(subject->reader, batch->chunk)->conditionals;
        if (subject->progress)
            subject->progress(done, total);
    }
    bough_pass_close(pass);
    if (subject->progress)
        subject->progress(1, 1);
    const struct filter *filter = &subject->filter;
    /* A format of one stream does not read on, and so learns no totals, if asked for another. */
    if (read && empty && !is_native && !batch && (filter->thread > 1 || filter->process > 1))
        return no_such_stream(subject, filter->thread > 1, error);
    return read && check_streams(subject, error);
}
