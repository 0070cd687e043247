/* Writes bough's own format, which holds everything that any reader gives. */
#include "formats/convert.h"

#include "trace/cache_section.h"
#include "trace/code.h"
#include "trace/parts.h"
#include "trace/source.h"
#include "trace/writer.h"

/* A converted trace is written once and simulated many times, so it is packed harder, and in longer
 * chunks, than a recording is. */
enum { USUAL_LEVEL = 15, CHUNK_CONDITIONALS = 4000000 };

struct copy {
    const struct conversion *conversion;
    struct bough_writer *writer;
    ARRAY(uint32_t) site_ids;  /* By the source's id: the new one plus 1, or 0. */
    ARRAY(uint32_t) processes; /* By the source's number: the new one, or 0. */
    uint32_t process_count;
    uint32_t source_thread,
        thread;                /* The last of the source's that was passed, and the open one. */
    uint64_t spanned, counted; /* Its instructions, and those that its distances cover. */
};

static void end_thread(struct copy *copy)
{
    if (copy->thread)
        bough_writer_end_thread(copy->writer, copy->thread,
                                copy->spanned - MIN(copy->counted, copy->spanned));
    copy->thread = 0;
    copy->spanned = copy->counted = 0;
}

/* Threads without events are begun too, so that the numbers stay as they were. */
static void advance_to_thread(struct copy *copy, uint32_t thread)
{
    while (copy->source_thread < thread) {
        const struct bough_stream *stream =
            bough_reader_stream(copy->conversion->reader, copy->source_thread++);
        if (!conversion_selects(copy->conversion, stream))
            continue;
        end_thread(copy);
        uint32_t *process = &array_extend(&copy->processes, stream->process + 1)[stream->process];
        *process = *process ? *process : ++copy->process_count;
        copy->thread = bough_writer_begin_thread(copy->writer, *process);
    }
}

static void mark_gap(struct copy *copy, uint64_t target)
{
    struct bough_site gap = {.module = BOUGH_NO_MODULE, .kind = BOUGH_GAP, .flags = BOUGH_INDIRECT};
    if (bough_reader_summary(copy->conversion->reader)->facts & BOUGH_MARKS)
        bough_writer_event(copy->writer, copy->thread,
                           bough_event(bough_writer_site(copy->writer, &gap), true), target, 0);
}

static bool copy_batch(void *context, const struct bough_batch *batch, struct bough_error *error)
{
    (void)error;
    struct copy *copy = context;
    advance_to_thread(copy, batch->thread);
    const struct conversion_cut *cut = copy->conversion->cut;
    if (cut && cut->follows_gap && (cut->resumes_at || copy->spanned))
        mark_gap(copy, cut->resumes_at);
    uint32_t *ids = array_extend(&copy->site_ids, batch->site_count);
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t site = bough_event_site(batch->events[i]),
                 distance = batch->distances ? batch->distances[i] : 0;
        if (ids[site] == 0) {
            const struct bough_position *position =
                bough_reader_position(copy->conversion->reader, site);
            ids[site] = bough_writer_site(copy->writer, &batch->sites[site]) + 1;
            if (*position->symbol || position->frame)
                bough_writer_position(copy->writer, ids[site] - 1, position);
        }
        bough_writer_event(copy->writer, copy->thread,
                           bough_event(ids[site] - 1, bough_event_taken(batch->events[i])),
                           batch->targets ? batch->targets[i] : batch->sites[site].target,
                           distance);
        copy->counted += distance;
    }
    copy->spanned += batch->instructions;
    return true;
}

static void copy_functions(const struct catalog *from, struct catalog *to)
{
    for (size_t i = 0; i < from->aliases.count; i++)
        catalog_add_alias(to, from->aliases.items[i].module, from->aliases.items[i].name);
    for (size_t i = 0; i < from->extents.count; i++)
        *array_push(&to->extents) = from->extents.items[i];
}

/* The places of parts and of cache misses hold only in such a copy. */
static bool is_whole(const struct conversion *conversion)
{
    return !conversion->cut && !conversion->thread && !conversion->process;
}

static void copy_description(struct conversion *conversion, struct bough_writer *writer)
{
    const struct bough_reader *reader = conversion->reader;
    const char *key, *text;
    for (size_t i = 0; (text = bough_reader_note(reader, i, &key)); i++)
        if (strcmp(key, NOTE_CACHES) != 0 || is_whole(conversion))
            bough_writer_note(writer, key, text);
        else
            *array_push(&conversion->losses) =
                copy_string("cache misses are not kept in a piece of a trace");
    const struct bough_module *module;
    for (uint32_t i = 0; (module = bough_reader_module(reader, i)); i++)
        bough_writer_module(writer, module);
    copy_functions(&reader->catalog, &writer_encoder(writer)->catalog);
    bough_writer_untraced_processes(writer, bough_reader_summary(reader)->untraced_processes);
    if (!bough_reader_summary(reader)->complete)
        bough_writer_incomplete(writer);
}

static bool copy_code(const struct bough_reader *reader, struct bough_writer *writer,
                      struct bough_error *error)
{
    struct code code;
    bool loaded = code_load(&code, reader, error);
    if (loaded)
        code_write(&code, writer_encoder(writer));
    code_free(&code);
    return loaded;
}

static bool copy_parts(struct conversion *conversion, struct bough_writer *writer,
                       struct bough_error *error)
{
    struct parts parts;
    bool loaded = parts_load(&parts, conversion->reader, error);
    if (!is_whole(conversion))
        conversion_lose(conversion, parts.list.count, "parts are not kept in a piece of a trace");
    else if (loaded)
        parts_write(&parts, writer_encoder(writer));
    parts_free(&parts);
    return loaded;
}

static bool write_native(struct conversion *conversion, struct bough_error *error)
{
    const struct bough_summary *summary = bough_reader_summary(conversion->reader);
    struct bough_writer_options options = {.size = sizeof options,
                                           .facts = summary->facts,
                                           .compression_level =
                                               conversion->level ? conversion->level : USUAL_LEVEL,
                                           .chunk_conditionals = CHUNK_CONDITIONALS};
    struct copy copy = {.conversion = conversion,
                        .writer = bough_writer_open(conversion->path, &options, error)};
    if (!copy.writer)
        return false;
    copy_description(conversion, copy.writer);
    bool ok = copy_code(conversion->reader, copy.writer, error) &&
              copy_parts(conversion, copy.writer, error) &&
              (!is_whole(conversion) ||
               copy_cache_sections(conversion->reader, writer_encoder(copy.writer), error)) &&
              conversion_scan(conversion, summary->facts, copy_batch, &copy, error);
    if (ok) {
        advance_to_thread(&copy, summary->threads);
        end_thread(&copy);
        bough_writer_total_instructions(copy.writer, conversion_instructions(conversion));
        ok = bough_writer_close(copy.writer, error);
    } else {
        bough_writer_discard(copy.writer);
    }
    free(copy.site_ids.items);
    free(copy.processes.items);
    return ok;
}

const struct converter native_converter = {.name = "bough", .write = write_native};
