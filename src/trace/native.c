/* Opening reads the whole file once: it checks every checksum, loads every table and notes where
 * the chunks are. */
#include "trace/native.h"

#include "base/error.h"
#include "trace/functions.h"
#include "trace/native_reader.h"
#include "trace/positions.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct scan {
    struct native_reader *reader;
    uint64_t file_size, offset, sections;
    uint64_t stated_instructions;
    bool ended, is_locked;
    struct expansion expansion;
    byte_array payload, unpacked;
    ZSTD_DCtx *decompressor;
};

bool native_recognise(const void *start, size_t size)
{
    return size > 1 && memcmp(start, TRACE_MAGIC, MIN(size, TRACE_MAGIC_SIZE)) == 0;
}

bool native_read(const struct native_reader *reader, uint64_t offset, void *bytes, size_t size,
                 struct bough_error *error)
{
    ssize_t got = pread(reader->fd, bytes, size, (off_t)offset);
    if (got == (ssize_t)size)
        return true;
    return fail_as(BOUGH_ERROR_SYSTEM, error,
                   "%s: cannot read at byte %" PRIu64 ": %s; try again on a copy",
                   reader->base.name, offset, got < 0 ? strerror(errno) : "the file has shrunk");
}

bool native_damaged(const struct native_reader *reader, uint64_t offset, struct bough_error *error)
{
    return fail_as(BOUGH_ERROR_DAMAGED, error,
                   "%s: damaged in the section at byte %" PRIu64 "; copy or record it again",
                   reader->base.name, offset);
}

static void get_note(struct cursor *in, struct catalog *catalog)
{
    const char *key = get_string(in);
    catalog_add_note(catalog, key, get_string(in));
}

static void get_module(struct cursor *in, struct catalog *catalog)
{
    struct bough_module module;
    module.path = get_string(in);
    module.build_id = get_string(in);
    module.base = get_number(in);
    catalog_add_module(catalog, &module);
}

static void get_sites(struct cursor *in, struct catalog *catalog)
{
    uint64_t pc = 0;
    cursor_require(in, catalog->counts.items == NULL);
    while (cursor_has_more(in) && cursor_require(in, catalog->sites.count < MAX_SITES)) {
        struct bough_site *site = array_push(&catalog->sites);
        site->pc = pc += unzigzag(get_number(in));
        site->module = (uint32_t)get_number_below(in, catalog->modules.count + 1) - 1;
        site->kind = (uint8_t)get_number_below(in, BOUGH_GAP + 1);
        site->flags = (uint8_t)get_number_below(in, UINT8_MAX + 1);
        site_clean_flags(site);
        site->length = (uint8_t)get_number_below(in, UINT8_MAX + 1);
        site->version = (uint32_t)get_number(in);
        if (get_number_below(in, 2))
            site->target = pc + unzigzag(get_number(in));
    }
}

static void get_thread(struct cursor *in, struct catalog *catalog)
{
    struct bough_summary *summary = &catalog->summary;
    struct bough_stream *stream = array_push(&catalog->streams);
    stream->thread = ++summary->threads;
    stream->process = (uint32_t)get_number_below(in, summary->processes + 2ull);
    stream->pid = (uint32_t)get_number(in);
    stream->tid = (uint32_t)get_number(in);
    cursor_require(in, stream->process > 0);
    summary->processes = MAX(summary->processes, stream->process);
}

void get_chunk_header(struct cursor *in, const struct native_reader *reader,
                      struct chunk_header *header)
{
    const struct catalog *catalog = &reader->base.catalog;
    struct bough_chunk *chunk = &header->chunk;
    chunk->thread = (uint32_t)get_number_below(in, catalog->streams.count + 1);
    cursor_require(in, chunk->thread > 0);
    chunk->conditionals_before = get_number(in);
    chunk->instructions_before = get_number(in);
    chunk->conditionals = get_number_below(in, (uint64_t)MAX_CHUNK_CODES * MAX_EDGE_STEPS);
    chunk->instructions = get_number(in);
    header->first_node =
        graph_node(&reader->graph, (uint32_t)get_number_below(in, reader->graph.node_count));
    header->call_depth = (uint32_t)get_number_below(in, MAX_STORED_CALLS + 1);
    for (uint32_t i = 0; i < header->call_depth; i++)
        header->call_stack[i] = (uint32_t)get_number_below(in, catalog->sites.count);
}

static void get_chunk(struct cursor *in, struct scan *scan)
{
    struct catalog *catalog = &scan->reader->base.catalog;
    struct chunk_header header;
    get_chunk_header(in, scan->reader, &header);
    if (in->bad)
        return;
    struct bough_stream *stream = &catalog->streams.items[header.chunk.thread - 1];
    cursor_require(in, header.chunk.conditionals_before == stream->conditionals &&
                           header.chunk.instructions_before == stream->instructions);
    stream->conditionals += header.chunk.conditionals;
    stream->instructions += header.chunk.instructions;
    catalog->summary.conditionals += header.chunk.conditionals;
    catalog->summary.instructions += header.chunk.instructions;
    *array_push(&catalog->chunks) = header.chunk;
    *array_push(&scan->reader->places) =
        (struct chunk_place){scan->offset + sizeof(struct section_header),
                             (uint32_t)scan->payload.count, (uint32_t)catalog->sites.count};
}

static void get_counts(struct cursor *in, struct catalog *catalog)
{
    struct bough_counts *counts = array_extend(&catalog->counts, catalog->sites.count);
    for (size_t i = 0; i < catalog->sites.count; i++) {
        counts[i].taken = get_number(in);
        counts[i].executed = counts[i].taken + get_number(in);
    }
}

static void get_end(struct cursor *in, struct scan *scan)
{
    struct bough_summary *summary = &scan->reader->base.catalog.summary;
    cursor_require(in, get_number(in) == scan->sections);
    summary->complete = !(get_number(in) & END_INCOMPLETE);
    summary->untraced_processes = (uint32_t)get_number(in);
    scan->stated_instructions = get_number(in);
    scan->ended = true;
}

static struct cursor *unpack(struct cursor *in, struct scan *scan)
{
    *in = get_table(in, &scan->expansion, &scan->unpacked, scan->decompressor);
    return in;
}

static bool load_section(struct scan *scan, uint32_t tag)
{
    struct catalog *catalog = &scan->reader->base.catalog;
    struct graph *graph = &scan->reader->graph;
    struct cursor in = {scan->payload.items, scan->payload.items + scan->payload.count, false};
    if ((tag == SECTION_HEAD) != (scan->sections == 0))
        return false;
    switch (tag) {
    case SECTION_HEAD:
        catalog->summary.facts = get_number(&in) & ALL_FACTS;
        break;
    case SECTION_NOTE:
        get_note(&in, catalog);
        break;
    case SECTION_MODULE:
        get_module(&in, catalog);
        break;
    case SECTION_SITES:
        get_sites(unpack(&in, scan), catalog);
        break;
    case SECTION_EDGES:
        graph->node_count += (uint32_t)get_number_below(&in, MAX_EDGES + 1 - graph->node_count);
        get_edges(unpack(&in, scan), graph, catalog);
        break;
    case SECTION_THREAD:
        get_thread(&in, catalog);
        break;
    case SECTION_CHUNK:
        get_chunk(&in, scan);
        break;
    case SECTION_POSITIONS:
        get_positions(unpack(&in, scan), catalog);
        break;
    case SECTION_FUNCTIONS:
        get_functions(unpack(&in, scan), catalog);
        break;
    case SECTION_COUNTS:
        get_counts(unpack(&in, scan), catalog);
        break;
    case SECTION_END:
        get_end(&in, scan);
        break;
    default: /* Read on demand, or from a later release and safe to do without. */
        *array_push(&scan->reader->attachments) =
            (struct attachment_place){scan->offset, tag, (uint32_t)scan->payload.count};
        break;
    }
    return !in.bad;
}

/* Stops without failing where the file runs out. */
static bool load_sections(struct scan *scan, struct bough_error *error)
{
    struct section_header header;
    while (!scan->ended && scan->file_size - scan->offset >= sizeof header) {
        if (!native_read(scan->reader, scan->offset, &header, sizeof header, error))
            return false;
        if (header.header_crc !=
                crc32_z(0, (const Bytef *)&header, offsetof(struct section_header, header_crc)) ||
            header.size > MAX_SECTION_SIZE)
            return native_damaged(scan->reader, scan->offset, error);
        uint64_t start = scan->offset + sizeof header;
        if (scan->file_size - start < header.size)
            break;
        uint8_t *payload = array_extend(&scan->payload, header.size);
        scan->payload.count = header.size;
        if (!native_read(scan->reader, start, payload, header.size, error))
            return false;
        if (header.payload_crc != crc32_z(0, payload, header.size) ||
            !load_section(scan, header.tag))
            return native_damaged(scan->reader, scan->offset, error);
        scan->offset = start + header.size;
        scan->sections++;
    }
    return true;
}

static bool load(struct scan *scan, unsigned flags, struct bough_error *error)
{
    struct bough_reader *reader = &scan->reader->base;
    struct file_header header;
    if (scan->file_size < sizeof header)
        return fail_as(BOUGH_ERROR_CUT_SHORT, error,
                       "%s: cut short inside its header; copy or record it again", reader->name);
    if (!native_read(scan->reader, 0, &header, sizeof header, error))
        return false;
    if (!native_recognise(&header, sizeof header))
        return fail_as(BOUGH_ERROR_UNKNOWN_FORMAT, error,
                       "%s: not a bough trace; check the path and --from", reader->name);
    if (header.version != TRACE_VERSION)
        return fail_as(BOUGH_ERROR_UNSUPPORTED, error,
                       "%s: has format version %" PRIu32 ", and this bough reads up to %d; "
                       "use a newer bough",
                       reader->name, header.version, TRACE_VERSION);
    scan->offset = sizeof header;
    if (!load_sections(scan, error))
        return false;
    if (scan->ended && scan->offset != scan->file_size)
        return fail_as(BOUGH_ERROR_DAMAGED, error,
                       "%s: goes on after its end at byte %" PRIu64 "; traces cannot be joined, "
                       "so copy or record it again",
                       reader->name, scan->offset);
    if (!scan->ended && !scan->is_locked && !(flags & BOUGH_OPEN_PARTIAL))
        return fail_as(BOUGH_ERROR_CUT_SHORT, error,
                       "%s: incomplete, cut short at byte %" PRIu64 "; its %zu whole chunks "
                       "can be read with --partial",
                       reader->name, scan->file_size, reader->catalog.chunks.count);
    struct bough_summary *summary = &reader->catalog.summary;
    summary->cut_short = !scan->ended;
    summary->is_growing = !scan->ended && scan->is_locked;
    if (scan->stated_instructions)
        summary->instructions = scan->stated_instructions;
    return true;
}

static void close_reader(struct bough_reader *base)
{
    struct native_reader *reader = (struct native_reader *)base;
    for (size_t i = 0; i < COUNT_OF(reader->routes); i++)
        route_free(reader->routes[i]);
    graph_free(&reader->graph);
    free(reader->places.items);
    free(reader->attachments.items);
    close(reader->fd);
}

struct bough_reader *native_open(int fd, const char *name, unsigned flags,
                                 struct bough_error *error)
{
    static const struct source_operations operations = {native_open_pass, native_next_batch,
                                                        native_close_pass, close_reader};
    struct native_reader *reader = allocate(1, sizeof *reader);
    *reader = (struct native_reader){
        .base = {&operations, copy_string(name), {.summary = {"bough", .totals_known = true}}},
        .fd = fd,
        .graph.node_count = START_NODE + 1,
        .routes_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    /* A recorder holds a lock while it writes. Without one, the size that comes next is final. */
    struct flock lock = {.l_type = F_RDLCK};
    bool is_locked = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    struct stat status = {0};
    fstat(fd, &status);
    struct scan scan = {reader, (uint64_t)status.st_size, .is_locked = is_locked,
                        .decompressor = ZSTD_createDCtx()};
    if (!scan.decompressor)
        out_of_memory();
    bool loaded = load(&scan, flags, error);
    ZSTD_freeDCtx(scan.decompressor);
    free(scan.payload.items);
    free(scan.unpacked.items);
    if (loaded)
        return &reader->base;
    bough_reader_close(&reader->base);
    return NULL;
}
