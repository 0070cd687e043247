#include "trace/memory_writer.h"

#include "trace/positions.h"

/* Small enough for the lanes to stay in the processor's cache. */
enum { CHUNK_ACCESSES = 1 << 18, COMPRESSION_LEVEL = 1, LONGEST_MIN_MATCH = 7 };

void memory_writer_begin(struct memory_writer *writer, struct encoder *encoder)
{
    *writer = (struct memory_writer){.encoder = encoder, .compressor = ZSTD_createCCtx()};
    if (!writer->compressor)
        out_of_memory();
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_minMatch, LONGEST_MIN_MATCH);
    for (size_t lane = LANE_CONTROLS; lane < MEMORY_LANES; lane++)
        writer->lanes[lane].items = array_reserved(NULL, &writer->lanes[lane].capacity,
                                                   (CHUNK_ACCESSES + 1) * sizeof(uint64_t), 1);
}

uint32_t memory_writer_site(struct memory_writer *writer, const struct bough_site *site)
{
    if (writer->catalog.sites.count == MAX_SITES) {
        encoder_fail(writer->encoder, "more than 2^26 distinct loads and stores; record fewer");
        return 0;
    }
    uint32_t id = catalog_intern_site(&writer->catalog, site);
    array_extend(&writer->expectations, id + 1);
    return id;
}

/* Frees `content`. */
static void write_table(struct memory_writer *writer, enum memory_part part, byte_array *content)
{
    struct encoder *encoder = writer->encoder;
    put_number(&encoder->payload, part);
    put_packed(&encoder->payload, content->items, content->count, writer->compressor);
    encoder_end_section(encoder, SECTION_MEMORY);
    free(content->items);
}

static void write_sites(struct memory_writer *writer)
{
    byte_array out = {0};
    for (uint64_t last_pc = 0; writer->sites_written < writer->catalog.sites.count;) {
        const struct bough_site *site = &writer->catalog.sites.items[writer->sites_written++];
        put_number(&out, zigzag(site->pc - last_pc));
        put_number(&out, site->module);
        put_number(&out, site->kind);
        put_number(&out, site->flags);
        put_number(&out, memory_site_size(site));
        last_pc = site->pc;
    }
    write_table(writer, MEMORY_SITES, &out);
}

static void end_chunk(struct memory_writer *writer)
{
    byte_array *payload = &writer->encoder->payload;
    if (writer->lanes[LANE_CONTROLS].count == 0)
        return;
    if (writer->sites_written < writer->catalog.sites.count)
        write_sites(writer);
    put_number(payload, MEMORY_CHUNK);
    put_number(payload, writer->thread);
    for (byte_array *lane = writer->lanes; lane < writer->lanes + MEMORY_LANES; lane++) {
        writer->packed.count = 0;
        put_packed(&writer->packed, lane->items, lane->count, writer->compressor);
        put_number(payload, writer->packed.count);
        put_bytes(payload, writer->packed.items, writer->packed.count);
        lane->count = 0;
    }
    encoder_end_section(writer->encoder, SECTION_MEMORY);
}

/* Returns the size code. Nothing here branches on the data. */
static inline unsigned put_term(uint8_t **out, struct series *series, uint64_t term)
{
    uint64_t stride = term - series->last, number = zigzag(stride);
    unsigned size = (71 - (unsigned)__builtin_clzll(number | 1)) / 8;
    unsigned code = MIN(size, LAST_SIZE_CODE) & -(unsigned)(stride != series->stride);
    *series = (struct series){term, stride};
    memcpy(*out, &number, sizeof number);
    *out += size_of_code(code);
    return code;
}

static uint8_t *end_of(const byte_array *lane)
{
    return lane->items + lane->count;
}

static void put_accesses(struct memory_writer *writer, const struct access *accesses, size_t count)
{
    byte_array *lanes = writer->lanes;
    uint8_t *controls = end_of(&lanes[LANE_CONTROLS]), *sites = end_of(&lanes[LANE_SITES]),
            *addresses = end_of(&lanes[LANE_ADDRESSES]), *values = end_of(&lanes[LANE_VALUES]);
    struct expectation *all = writer->expectations.items;
    uint32_t chunk = writer->chunk;
    struct expectation *expected = expectation_in(&all[writer->last_site], chunk);
    for (size_t i = 0; i < count; i++) {
        struct access access = accesses[i];
        unsigned has_site = expected->successor != access.site;
        expected->successor = access.site;
        memcpy(sites, &access.site, sizeof access.site);
        sites += has_site * sizeof access.site;
        expected = expectation_in(&all[access.site], chunk);
        unsigned address_code = put_term(&addresses, &expected->address, access.address);
        unsigned value_code = put_term(&values, &expected->value, access.value);
        controls[i] =
            (uint8_t)(has_site * CONTROL_HAS_SITE | value_code << SIZE_CODE_BITS | address_code);
    }
    writer->last_site = (uint32_t)(expected - all);
    lanes[LANE_CONTROLS].count += count;
    lanes[LANE_SITES].count = (size_t)(sites - lanes[LANE_SITES].items);
    lanes[LANE_ADDRESSES].count = (size_t)(addresses - lanes[LANE_ADDRESSES].items);
    lanes[LANE_VALUES].count = (size_t)(values - lanes[LANE_VALUES].items);
}

void memory_writer_add(struct memory_writer *writer, uint32_t thread, const struct access *accesses,
                       size_t count, uint64_t clock_before, uint64_t clock_after)
{
    if (count == 0)
        return;
    if (thread != writer->thread || writer->lanes[LANE_CONTROLS].count + count > CHUNK_ACCESSES) {
        end_chunk(writer);
        writer->chunk++;
        writer->thread = thread;
        writer->last_site = 0;
        writer->clock = 0;
    }
    put_number(&writer->lanes[LANE_RUNS], count);
    put_number(&writer->lanes[LANE_RUNS], clock_before - writer->clock);
    put_number(&writer->lanes[LANE_RUNS], clock_after - clock_before);
    writer->clock = clock_after;
    writer->accesses += count;
    put_accesses(writer, accesses, count);
}

void memory_writer_finish(struct memory_writer *writer)
{
    end_chunk(writer);
    write_sites(writer);
    byte_array positions = {0};
    put_positions(&positions, &writer->catalog);
    write_table(writer, MEMORY_POSITIONS, &positions);
}

void memory_writer_free(struct memory_writer *writer)
{
    catalog_free(&writer->catalog);
    free(writer->expectations.items);
    for (size_t lane = 0; lane < MEMORY_LANES; lane++)
        free(writer->lanes[lane].items);
    free(writer->packed.items);
    ZSTD_freeCCtx(writer->compressor);
}
