#include "formats/convert.h"

#include "base/text.h"
#include "trace/source.h"

#include <string.h>
#include <sys/stat.h>

const struct converter *converter_named(const char *name)
{
    static const struct converter *const converters[] = {
        &native_converter, &text_converter, &sbbt_converter, &bt9_converter, &champsim_converter};
    for (size_t i = 0; i < COUNT_OF(converters); i++)
        if (strcasecmp(name, converters[i]->name) == 0)
            return converters[i];
    return NULL;
}

bool conversion_selects(const struct conversion *conversion, const struct bough_stream *stream)
{
    return (!conversion->thread || conversion->thread == stream->thread) &&
           (!conversion->process || conversion->process == stream->process);
}

static uint32_t count_streams(const struct conversion *conversion, uint64_t *instructions)
{
    uint32_t count = 0;
    *instructions = 0;
    const struct bough_stream *stream;
    for (uint32_t i = 0; (stream = bough_reader_stream(conversion->reader, i)); i++) {
        count += conversion_selects(conversion, stream);
        *instructions += conversion_selects(conversion, stream) ? stream->instructions : 0;
    }
    return count;
}

uint64_t conversion_instructions(const struct conversion *conversion)
{
    const struct bough_summary *summary = bough_reader_summary(conversion->reader);
    uint64_t instructions;
    if (conversion->cut)
        return conversion->cut->instructions;
    return count_streams(conversion, &instructions) == summary->threads ? summary->instructions
                                                                        : instructions;
}

void conversion_lose(struct conversion *conversion, uint64_t count, const char *what)
{
    if (count > 0)
        *array_push(&conversion->losses) = format_string(
            "%s (%s %s)", what, with_commas(count).text, count == 1 ? "time" : "times");
}

static void note(struct conversion *conversion, bool applies, const char *text)
{
    if (applies)
        *array_push(&conversion->losses) = copy_string(text);
}

void conversion_note_stand_ins(struct conversion *conversion)
{
    unsigned facts = bough_reader_summary(conversion->reader)->facts;
    note(conversion, !(facts & BOUGH_UNCONDITIONALS),
         "the trace has only conditional branches, and so has the new file");
    note(conversion, !(facts & BOUGH_TARGETS),
         "the trace has no targets; those in the new file are stand-ins");
    note(conversion, !(facts & BOUGH_INSTRUCTIONS),
         conversion_instructions(conversion)
             ? "the trace has no distances between branches; each is written as one instruction"
             : "the trace has no instruction counts; each branch is written as one, so MPKI will "
               "mean nothing");
}

static void note_foreign_losses(const struct converter *converter, struct conversion *conversion)
{
    const struct bough_summary *summary = bough_reader_summary(conversion->reader);
    uint64_t instructions;
    uint32_t streams = count_streams(conversion, &instructions);
    if (streams > 1)
        *array_push(&conversion->losses) = format_string(
            "%s holds one thread, so the %u threads follow one another; --thread picks one",
            converter->name, streams);
    if (bough_reader_module(conversion->reader, 0))
        *array_push(&conversion->losses) =
            format_string("%s cannot hold modules, source positions or signals", converter->name);
    if (!summary->complete)
        *array_push(&conversion->losses) =
            format_string("%s cannot record that the trace is incomplete", converter->name);
}

struct scan {
    struct conversion *conversion;
    batch_taker *take;
    void *context;
};

static bool take_and_check(void *context, const struct bough_batch *batch,
                           struct bough_error *error)
{
    const struct scan *scan = context;
    struct conversion *conversion = scan->conversion;
    conversion->events += batch->count;
    if (!scan->take(scan->context, batch, error))
        return false;
    if (conversion->sink && conversion->sink->failed) {
        *error = conversion->sink->error;
        return false;
    }
    if (conversion->progress && !conversion->cut)
        conversion->progress(conversion->events, 0);
    return true;
}

bool conversion_scan(struct conversion *conversion, unsigned facts, batch_taker *take,
                     void *context, struct bough_error *error)
{
    struct scan scan = {.conversion = conversion, .take = take, .context = context};
    conversion->events = 0;
    if (conversion->cut)
        return conversion->cut->scan(conversion->cut, facts, take_and_check, &scan, error);
    struct bough_pass_options options = {.size = sizeof options,
                                         .facts = facts,
                                         .thread = conversion->thread,
                                         .process = conversion->process,
                                         .with_accesses = conversion->with_accesses};
    struct bough_pass *pass = bough_pass_open(conversion->reader, &options, error);
    const struct bough_batch *batch;
    bool ok = pass;
    while (ok && (ok = bough_pass_next(pass, &batch, error)) && batch)
        ok = take_and_check(&scan, batch, error);
    bough_pass_close(pass);
    return ok;
}

bool convert(const struct converter *converter, struct conversion *conversion,
             struct bough_error *error)
{
    uint64_t instructions;
    if ((conversion->thread || conversion->process) &&
        count_streams(conversion, &instructions) == 0)
        return fail(error, "%s: has no such thread or process; 'bough info --threads' lists them",
                    conversion->reader->name);
    if (converter == &native_converter)
        return converter->write(conversion, error);
    conversion->sink = sink_open(conversion->path, error);
    if (!conversion->sink)
        return false;
    note_foreign_losses(converter, conversion);
    bool done = sink_close(conversion->sink, converter->write(conversion, error), error);
    conversion->sink = NULL;
    return done;
}

void conversion_free(struct conversion *conversion)
{
    for (size_t i = 0; i < conversion->losses.count; i++)
        free(conversion->losses.items[i]);
    free(conversion->losses.items);
}
