/* The part of <bough/reader.h> that is the same for every format. */
#include "trace/source.h"

#include "base/error.h"
#include "trace/access_placer.h"
#include "trace/memory_reader.h"

#include <string.h>

void bough_reader_close(struct bough_reader *reader)
{
    if (!reader)
        return;
    reader->operations->close(reader);
    catalog_free(&reader->catalog);
    free(reader->name);
    free(reader);
}

const struct bough_summary *bough_reader_summary(const struct bough_reader *reader)
{
    return &reader->catalog.summary;
}

const struct bough_site *bough_reader_sites(const struct bough_reader *reader, uint32_t *count)
{
    *count = (uint32_t)reader->catalog.sites.count;
    return reader->catalog.sites.items;
}

const struct bough_counts *bough_reader_counts(const struct bough_reader *reader)
{
    return reader->catalog.counts.items;
}

const struct bough_position *bough_reader_position(const struct bough_reader *reader, uint32_t site)
{
    return catalog_position(&reader->catalog, site);
}

bool bough_reader_has_accesses(const struct bough_reader *reader)
{
    return has_memory_accesses(reader);
}

const struct bough_module *bough_reader_module(const struct bough_reader *reader, uint32_t index)
{
    return index < reader->catalog.modules.count ? &reader->catalog.modules.items[index] : NULL;
}

const struct bough_stream *bough_reader_stream(const struct bough_reader *reader, uint32_t index)
{
    return index < reader->catalog.streams.count ? &reader->catalog.streams.items[index] : NULL;
}

const struct bough_chunk *bough_reader_chunk(const struct bough_reader *reader, uint64_t index)
{
    return index < reader->catalog.chunks.count ? &reader->catalog.chunks.items[index] : NULL;
}

const char *bough_reader_note(const struct bough_reader *reader, size_t index, const char **key)
{
    if (index >= reader->catalog.notes.count)
        return NULL;
    *key = reader->catalog.notes.items[index].key;
    return reader->catalog.notes.items[index].text;
}

struct bough_pass *source_open_pass(struct bough_reader *reader, struct bough_pass_options options,
                                    unsigned private_facts, struct bough_error *error)
{
    options.facts = (options.facts & reader->catalog.summary.facts) | private_facts;
    struct bough_pass *pass = reader->operations->open_pass(reader, &options, error);
    if (pass)
        *pass = (struct bough_pass){.reader = reader};
    return pass;
}

static struct bough_pass *open_with_accesses(struct bough_reader *reader,
                                             struct bough_pass_options options,
                                             struct bough_error *error)
{
    if (options.chunks) {
        fail_as(BOUGH_ERROR_USAGE, error,
                "loads and stores are read from a thread's start; choose no chunks");
        return NULL;
    }
    options.facts = reader->catalog.summary.facts;
    struct bough_pass *pass = source_open_pass(reader, options, 0, error);
    unsigned needed = BOUGH_TARGETS | BOUGH_INSTRUCTIONS;
    if (!pass || (options.facts & needed) != needed || !has_memory_accesses(reader) ||
        (pass->placer = access_placer_open(reader, error)))
        return pass;
    bough_pass_close(pass);
    return NULL;
}

struct bough_pass *bough_pass_open(struct bough_reader *reader,
                                   const struct bough_pass_options *options,
                                   struct bough_error *error)
{
    struct bough_pass_options whole = {0};
    if (options && (options->size == 0 || options->size > sizeof whole)) {
        fail_as(BOUGH_ERROR_USAGE, error,
                "pass options of %zu bytes; set their size, or use a newer libbough",
                options->size);
        return NULL;
    }
    if (options)
        memcpy(&whole, options, options->size);
    return whole.with_accesses ? open_with_accesses(reader, whole, error)
                               : source_open_pass(reader, whole, 0, error);
}

bool bough_pass_next(struct bough_pass *pass, const struct bough_batch **batch,
                     struct bough_error *error)
{
    *batch = NULL;
    return pass->placer ? access_placer_next(pass->placer, pass, batch, error)
                        : pass->reader->operations->next_batch(pass, batch, error);
}

void bough_pass_close(struct bough_pass *pass)
{
    if (!pass)
        return;
    access_placer_close(pass->placer);
    pass->reader->operations->close_pass(pass);
}
