#include "formats/sink.h"

#include "base/memory.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <zstd.h>

enum { MAX_PRINTED = 1024, ZSTD_LEVEL = 9, PACKED_SIZE = 32 << 10 };

static void write_out(struct sink *sink, const void *bytes, size_t size)
{
    sink->failed = sink->failed || !output_write(&sink->output, bytes, size, &sink->error);
}

static void write_zstd(struct sink *sink, const void *bytes, size_t size, ZSTD_EndDirective step)
{
    ZSTD_inBuffer in = {.src = bytes, .size = size};
    for (bool more = true; more && !sink->failed;) {
        uint8_t packed[PACKED_SIZE];
        ZSTD_outBuffer out = {.dst = packed, .size = sizeof packed};
        size_t held = ZSTD_compressStream2(sink->zstd, &out, &in, step);
        if (ZSTD_isError(held))
            out_of_memory();
        write_out(sink, packed, out.pos);
        more = step == ZSTD_e_end ? held > 0 : in.pos < in.size;
    }
}

static la_ssize_t write_packed(struct archive *archive, void *context, const void *bytes,
                               size_t size)
{
    (void)archive;
    struct sink *sink = context;
    if (sink->zstd)
        write_zstd(sink, bytes, size, ZSTD_e_continue);
    else
        write_out(sink, bytes, size);
    return (la_ssize_t)size; /* The failure is ours to report; libarchive need only wind up. */
}

static void check(struct sink *sink, bool succeeded)
{
    if (!succeeded && !sink->failed)
        error_set(&sink->error, "%s: cannot compress: %s; choose another ending", sink->output.path,
                  archive_error_string(sink->archive));
    sink->failed |= !succeeded;
}

static void add_filter(struct sink *sink, const char *path)
{
    /* No time stamp, so the same trace gives the same bytes. xz's usual level is far too slow for
     * the gigabytes of a ChampSim trace. */
    static const struct {
        const char *ending, *filter, *options;
    } filters[] = {{".gz", "gzip", "!timestamp"},
                   {".bz2", "bzip2", ""},
                   {".xz", "xz", "compression-level=2"},
                   {".lz4", "lz4", ""}};
    const char *ending = strrchr(path, '.');
    if (ending && strcasecmp(ending, ".zst") == 0) {
        if (!(sink->zstd = ZSTD_createCCtx()))
            out_of_memory();
        ZSTD_CCtx_setParameter(sink->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(sink->zstd, ZSTD_c_checksumFlag, 1);
    }
    for (size_t i = 0; ending && i < COUNT_OF(filters); i++)
        if (strcasecmp(ending, filters[i].ending) == 0)
            check(sink,
                  archive_write_add_filter_by_name(sink->archive, filters[i].filter) ==
                          ARCHIVE_OK &&
                      archive_write_set_options(sink->archive, filters[i].options) == ARCHIVE_OK);
}

struct sink *sink_open(const char *path, struct bough_error *error)
{
    struct sink *sink = allocate(1, sizeof *sink);
    if (!output_open(&sink->output, path, error)) {
        free(sink);
        return NULL;
    }
    sink->archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    if (!sink->archive || !entry)
        out_of_memory();
    archive_entry_set_filetype(entry, AE_IFREG);
    add_filter(sink, path);
    check(sink,
          archive_write_set_format_raw(sink->archive) == ARCHIVE_OK &&
              archive_write_set_bytes_per_block(sink->archive, SINK_SIZE) == ARCHIVE_OK &&
              archive_write_set_bytes_in_last_block(sink->archive, 1) == ARCHIVE_OK &&
              archive_write_open(sink->archive, sink, NULL, write_packed, NULL) == ARCHIVE_OK &&
              archive_write_header(sink->archive, entry) == ARCHIVE_OK);
    archive_entry_free(entry);
    return sink;
}

static void pack(struct sink *sink, const void *bytes, size_t size)
{
    if (!sink->failed && size > 0)
        check(sink, archive_write_data(sink->archive, bytes, size) == (la_ssize_t)size);
}

void sink_flush(struct sink *sink)
{
    pack(sink, sink->buffer, sink->used);
    sink->used = 0;
}

bool sink_write(struct sink *sink, const void *bytes, size_t size, struct bough_error *error)
{
    sink_flush(sink);
    pack(sink, bytes, size);
    if (sink->failed)
        *error = sink->error;
    return !sink->failed;
}

void sink_print(struct sink *sink, const char *format, ...)
{
    char text[MAX_PRINTED];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t length = strlen(text);
    memcpy(sink_take(sink, length), text, length); // NOLINT(bugprone-not-null-terminated-result)
}

static void free_compressors(struct sink *sink)
{
    archive_write_free(sink->archive);
    ZSTD_freeCCtx(sink->zstd);
    sink->archive = NULL;
    sink->zstd = NULL;
}

void sink_finish(struct sink *sink)
{
    if (!sink->archive)
        return;
    sink_flush(sink);
    check(sink, archive_write_close(sink->archive) == ARCHIVE_OK);
    if (sink->zstd)
        write_zstd(sink, NULL, 0, ZSTD_e_end);
    free_compressors(sink);
}

bool sink_close(struct sink *sink, bool keep, struct bough_error *error)
{
    if (keep)
        sink_finish(sink);
    if (keep && sink->failed)
        *error = sink->error;
    bool kept = keep && !sink->failed && output_publish(&sink->output, error);
    sink->failed = true; /* An abandoned stream must not get the trailer of a whole one. */
    free_compressors(sink);
    output_close(&sink->output);
    free(sink);
    return kept;
}
