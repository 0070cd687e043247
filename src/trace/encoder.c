#include "trace/encoder.h"

#include "trace/functions.h"
#include "trace/positions.h"
#include "trace/site_instructions.h"

#include <string.h>
#include <zlib.h>

enum {
    DEFAULT_LEVEL = 3,
    LEAST_TABLE_LEVEL = 2,
    LONGEST_MIN_MATCH = 7,
    SMALL_HASH_BITS = 12,
    DEFAULT_CHUNK_CONDITIONALS = 100000,
    FLUSH_SIZE = 64 << 10,
    DEFINITIONS_SIZE = 4 << 20,
};

void encoder_fail(struct encoder *encoder, const char *reason)
{
    if (!encoder->failed)
        fail_as(BOUGH_ERROR_USAGE, &encoder->error, "%s: %s", encoder->output.path, reason);
    encoder->failed = true;
}

void encoder_flush(struct encoder *encoder)
{
    byte_array *bytes = &encoder->unwritten;
    if (!encoder->failed)
        encoder->failed =
            !output_write(&encoder->output, bytes->items, bytes->count, &encoder->error);
    bytes->count = 0;
}

void encoder_end_section(struct encoder *encoder, enum section_tag tag)
{
    byte_array *payload = &encoder->payload;
    if (payload->count > MAX_SECTION_SIZE)
        encoder_fail(encoder, "a section is over 256 MiB; record less of the program");
    struct section_header header = {tag, (uint32_t)payload->count,
                                    (uint32_t)crc32_z(0, payload->items, payload->count), 0};
    header.header_crc =
        (uint32_t)crc32_z(0, (const Bytef *)&header, offsetof(struct section_header, header_crc));
    put_bytes(&encoder->unwritten, &header, sizeof header);
    put_bytes(&encoder->unwritten, payload->items, payload->count);
    payload->count = 0;
    encoder->sections++;
    if (encoder->unwritten.count >= FLUSH_SIZE)
        encoder_flush(encoder);
}

void encoder_write_packed(struct encoder *encoder, enum section_tag tag, byte_array *content)
{
    if (content->count > MAX_SECTION_SIZE)
        encoder_fail(encoder, "a table is over 256 MiB; record less of the program");
    put_packed(&encoder->payload, content->items, content->count, encoder->table_compressor);
    encoder_end_section(encoder, tag);
    free(content->items);
    *content = (byte_array){0};
}

static ZSTD_CCtx *compressor_at(int level)
{
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    if (!compressor)
        out_of_memory();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, level);
    return compressor;
}

ZSTD_CCtx *encoder_new_compressor(const struct encoder *encoder)
{
    ZSTD_CCtx *compressor = compressor_at(encoder->compression_level);
    /* Codes have few values, so a short match says little: at the fastest level, insisting on the
     * longest is both quicker and smaller, and then a small table does as well. */
    if (encoder->compression_level == 1) {
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, LONGEST_MIN_MATCH);
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, SMALL_HASH_BITS);
    }
    return compressor;
}

bool encoder_open(struct encoder *encoder, const char *path,
                  const struct bough_writer_options *options, struct bough_error *error)
{
    *encoder = (struct encoder){.nodes_written = 1};
    if (!output_open(&encoder->output, path, error))
        return false;
    encoder->chunk_conditionals =
        options->chunk_conditionals ? options->chunk_conditionals : DEFAULT_CHUNK_CONDITIONALS;
    encoder->compression_level =
        options->compression_level ? options->compression_level : DEFAULT_LEVEL;
    encoder->compressor = encoder_new_compressor(encoder);
    encoder->table_compressor = compressor_at(MAX(encoder->compression_level, LEAST_TABLE_LEVEL));
    encoder->catalog.summary = (struct bough_summary){.facts = options->facts, .complete = true};
    encoder_node(encoder);

    struct file_header header = {TRACE_MAGIC, TRACE_VERSION};
    put_bytes(&encoder->unwritten, &header, sizeof header);
    put_number(&encoder->payload, options->facts);
    encoder_end_section(encoder, SECTION_HEAD);
    return true;
}

void encoder_note(struct encoder *encoder, const char *key, const char *text)
{
    put_string(&encoder->payload, key);
    put_string(&encoder->payload, text);
    encoder_end_section(encoder, SECTION_NOTE);
}

uint32_t encoder_module(struct encoder *encoder, const struct bough_module *module)
{
    uint32_t index = catalog_add_module(&encoder->catalog, module);
    module = &encoder->catalog.modules.items[index];
    put_string(&encoder->payload, module->path);
    put_string(&encoder->payload, module->build_id);
    put_number(&encoder->payload, module->base);
    encoder_end_section(encoder, SECTION_MODULE);
    return index;
}

uint32_t encoder_site(struct encoder *encoder, const struct bough_site *site)
{
    if (encoder->catalog.sites.count == MAX_SITES) {
        encoder_fail(encoder, "more than 2^26 distinct branches; record less of the program");
        return 0;
    }
    return catalog_intern_site(&encoder->catalog, site);
}

uint32_t encoder_thread(struct encoder *encoder, uint32_t process, uint32_t pid, uint32_t tid)
{
    struct bough_summary *summary = &encoder->catalog.summary;
    summary->processes = MAX(summary->processes, process);
    put_number(&encoder->payload, process);
    put_number(&encoder->payload, pid);
    put_number(&encoder->payload, tid);
    encoder_end_section(encoder, SECTION_THREAD);
    return ++summary->threads;
}

uint32_t encoder_node(struct encoder *encoder)
{
    if (encoder->successor_counts.count == MAX_EDGES) {
        encoder_fail(encoder, "more than 2^27 distinct blocks; record less of the program");
        return START_NODE;
    }
    array_extend(&encoder->successor_counts, encoder->successor_counts.count + 1);
    return (uint32_t)encoder->successor_counts.count - 1;
}

/* Frame 0 is the bottom of every call stack, so return points count from 1. */
static uint32_t return_point(struct encoder *encoder, uint64_t address)
{
    uint32_t point = intern(&encoder->return_points, &address, sizeof address, NULL) + 1;
    array_extend(&encoder->call_sites, point + 1);
    return point;
}

static void add_step_to_move(struct encoder *encoder, const struct step *step, struct move *move)
{
    uint32_t id = bough_event_site(step->event);
    const struct bough_site *site = &encoder->catalog.sites.items[id];
    move->instructions += step->distance;
    move->conditionals += site_is_conditional(site);
    /* A return that does not match a call of the same edge ends no call. */
    if (site->kind == BOUGH_CALL && bough_event_taken(step->event)) {
        uint32_t point = return_point(encoder, site->pc + site->length);
        encoder->call_sites.items[point] = id;
        move_append(move,
                    &(struct move){.pushed = {2 * point + (site->length ? 0 : FRAME_IS_VAGUE)},
                                   .first_frame = 1,
                                   .last_frame = 1});
    } else if (site->kind == BOUGH_RETURN && bough_event_taken(step->event)) {
        move_append(move, &(struct move){.popped = 2 * return_point(encoder, step->target),
                                         .last_frame = -1});
    }
}

static void put_step(struct encoder *encoder, const struct step *step)
{
    byte_array *out = &encoder->unwritten_edges;
    uint32_t id = bough_event_site(step->event);
    const struct bough_site *site = &encoder->catalog.sites.items[id];
    bool has_target = step->target != site->target;
    put_number(out, zigzag((uint64_t)id - encoder->last_site) << STEP_FLAG_BITS |
                        (has_target ? STEP_HAS_TARGET : 0) |
                        (bough_event_taken(step->event) ? STEP_TAKEN : 0));
    put_number(out, step->distance);
    if (has_target)
        put_number(out, zigzag(step->target - site->pc));
    encoder->last_site = id;
}

static void add_edge(struct encoder *encoder, const struct passage *passage)
{
    uint32_t rank = encoder->successor_counts.items[passage->from]++;
    if (rank == MAX_SUCCESSORS || encoder->edges.count == MAX_EDGES)
        encoder_fail(encoder, "too many distinct branch outcomes; record less of the program");
    struct move *move = &array_push(&encoder->edges)->move;
    uint32_t code = rank < LONG_CODE ? rank : rank << 8 | LONG_CODE;
    *move = NO_MOVE;
    memcpy(move->codes, &code, sizeof code);
    move->code_size = rank < LONG_CODE ? 1 : LONG_CODE_SIZE;
    move->instructions = passage->trailing;
    /* An empty loop need not be walked. All the code that a recording leaves out comes to this. */
    if (passage->from == passage->to && passage->count == 0 && passage->trailing == 0)
        move->code_size = 0;

    byte_array *out = &encoder->unwritten_edges;
    put_number(out, zigzag((uint64_t)passage->from - encoder->last_node));
    put_number(out, zigzag((uint64_t)passage->to - passage->from));
    put_number(out, passage->count);
    for (size_t i = 0; i < passage->count; i++) {
        put_step(encoder, &passage->steps[i]);
        add_step_to_move(encoder, &passage->steps[i], move);
    }
    put_number(out, passage->trailing);
    encoder->last_node = passage->to;
    if (out->count >= DEFINITIONS_SIZE)
        encoder_write_definitions(encoder);
}

uint32_t encoder_edge(struct encoder *encoder, const struct passage *passage)
{
    bool is_new;
    size_t size = offsetof(struct passage, steps) + passage->count * sizeof *passage->steps;
    uint32_t edge = intern(&encoder->passages, passage, size, &is_new);
    if (is_new)
        add_edge(encoder, passage);
    return edge;
}

static void write_sites(struct encoder *encoder)
{
    byte_array out = {0};
    uint64_t last_pc = 0;
    while (encoder->sites_written < encoder->catalog.sites.count && out.count < DEFINITIONS_SIZE) {
        const struct bough_site *site = &encoder->catalog.sites.items[encoder->sites_written++];
        put_number(&out, zigzag(site->pc - last_pc));
        put_number(&out, site->module + 1u);
        put_number(&out, site->kind);
        put_number(&out, site->flags);
        put_number(&out, site->length);
        put_number(&out, site->version);
        put_number(&out, site->target != 0);
        if (site->target != 0)
            put_number(&out, zigzag(site->target - site->pc));
        last_pc = site->pc;
    }
    encoder_write_packed(encoder, SECTION_SITES, &out);
}

void encoder_write_definitions(struct encoder *encoder)
{
    while (encoder->sites_written < encoder->catalog.sites.count)
        write_sites(encoder);
    byte_array *edges = &encoder->unwritten_edges;
    size_t new_nodes = encoder->successor_counts.count - encoder->nodes_written;
    if (edges->count == 0 && new_nodes == 0)
        return;
    put_number(&encoder->payload, new_nodes);
    encoder_write_packed(encoder, SECTION_EDGES, edges);
    encoder->nodes_written += new_nodes;
    encoder->last_node = encoder->last_site = 0;
}

static void write_counts(struct encoder *encoder)
{
    size_t site_count = encoder->catalog.sites.count;
    struct bough_counts *counts = allocate(site_count, sizeof *counts);
    for (size_t i = 0; i < encoder->edges.count; i++) {
        const struct encoded_edge *edge = &encoder->edges.items[i];
        const struct passage *passage = interner_key(&encoder->passages, (uint32_t)i);
        for (uint32_t k = 0; k < passage->count; k++) {
            uint32_t event = passage->steps[k].event;
            counts[bough_event_site(event)].executed += edge->executed;
            counts[bough_event_site(event)].taken += bough_event_taken(event) ? edge->executed : 0;
        }
    }
    byte_array out = {0};
    for (size_t i = 0; i < site_count; i++) {
        put_number(&out, counts[i].taken);
        put_number(&out, counts[i].executed - counts[i].taken);
    }
    free(counts);
    encoder_write_packed(encoder, SECTION_COUNTS, &out);
}

void encoder_finish(struct encoder *encoder)
{
    encoder_write_definitions(encoder);
    if (encoder->catalog.positions.count > 0) {
        byte_array positions = {0};
        put_positions(&positions, &encoder->catalog);
        encoder_write_packed(encoder, SECTION_POSITIONS, &positions);
    }
    if (encoder->catalog.aliases.count > 0 || encoder->catalog.extents.count > 0) {
        byte_array functions = {0};
        put_functions(&functions, &encoder->catalog);
        encoder_write_packed(encoder, SECTION_FUNCTIONS, &functions);
    }
    write_counts(encoder);
    if (encoder->catalog.summary.facts & BOUGH_INSTRUCTIONS) {
        byte_array instructions = {0};
        put_site_instructions(&instructions, encoder);
        encoder_write_packed(encoder, SECTION_INSTRUCTIONS, &instructions);
    }
    const struct bough_summary *summary = &encoder->catalog.summary;
    put_number(&encoder->payload, encoder->sections);
    put_number(&encoder->payload, summary->complete ? 0 : END_INCOMPLETE);
    put_number(&encoder->payload, summary->untraced_processes);
    put_number(&encoder->payload, summary->instructions);
    encoder_end_section(encoder, SECTION_END);
    encoder_flush(encoder);
}

void encoder_free(struct encoder *encoder)
{
    output_close(&encoder->output);
    catalog_free(&encoder->catalog);
    free(encoder->successor_counts.items);
    free(encoder->edges.items);
    interner_free(&encoder->passages);
    interner_free(&encoder->return_points);
    free(encoder->call_sites.items);
    free(encoder->unwritten_edges.items);
    free(encoder->payload.items);
    free(encoder->unwritten.items);
    ZSTD_freeCCtx(encoder->compressor);
    ZSTD_freeCCtx(encoder->table_compressor);
}
