#include "trace/memory_writer.h"

#include "base/vectors.h"
#include "trace/positions.h"

enum {
    CHUNK_ACCESSES = 1 << 19,
    WORTH_A_THREAD = 1 << 16,
    COMPRESSION_LEVEL = 1,
    LONGEST_MIN_MATCH = 7
};

static void reserve_lanes(byte_array *lanes)
{
    for (size_t lane = LANE_CONTROLS; lane < MEMORY_LANES; lane++)
        lanes[lane].items =
            array_reserved(NULL, &lanes[lane].capacity, (CHUNK_ACCESSES + 1) * sizeof(uint64_t), 1);
}

void memory_writer_begin(struct memory_writer *writer, struct encoder *encoder)
{
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    if (!compressor)
        out_of_memory();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, LONGEST_MIN_MATCH);
    *writer = (struct memory_writer){.encoder = encoder, .packer.compressor = compressor};
    reserve_lanes(writer->lanes);
    reserve_lanes(writer->packer.lanes);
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
    put_packed(&encoder->payload, content->items, content->count, encoder->compressor);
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

static void *pack(void *context)
{
    struct packer *packer = context;
    for (byte_array *lane = packer->lanes; lane < packer->lanes + MEMORY_LANES; lane++) {
        packer->packed.count = 0;
        put_packed(&packer->packed, lane->items, lane->count, packer->compressor);
        put_number(&packer->payload, packer->packed.count);
        put_bytes(&packer->payload, packer->packed.items, packer->packed.count);
        lane->count = 0;
    }
    return NULL;
}

static void write_packed_chunk(struct memory_writer *writer)
{
    byte_array *payload = &writer->packer.payload;
    task_await(&writer->packer.task);
    if (payload->count == 0)
        return;
    put_bytes(&writer->encoder->payload, payload->items, payload->count);
    encoder_end_section(writer->encoder, SECTION_MEMORY);
    payload->count = 0;
}

static void end_chunk(struct memory_writer *writer)
{
    struct packer *packer = &writer->packer;
    size_t count = writer->lanes[LANE_CONTROLS].count;
    if (count == 0)
        return;
    write_packed_chunk(writer);
    if (writer->sites_written < writer->catalog.sites.count)
        write_sites(writer);
    for (size_t lane = 0; lane < MEMORY_LANES; lane++) {
        byte_array empty = packer->lanes[lane];
        packer->lanes[lane] = writer->lanes[lane];
        writer->lanes[lane] = empty;
    }
    put_number(&packer->payload, MEMORY_CHUNK);
    put_number(&packer->payload, writer->thread);
    if (count >= WORTH_A_THREAD)
        task_start(&packer->task, pack, packer);
    else
        pack(packer);
}

/* An address and a value, side by side. */
typedef uint64_t term_pair __attribute__((vector_size(16), aligned(8), may_alias));

/* What a run's accesses come to. A term that was expected has number and size 0. */
struct residues {
    term_pair numbers[MAX_RUN_ACCESSES], sizes[MAX_RUN_ACCESSES];
};

static uint8_t *end_of(const byte_array *lane)
{
    return lane->items + lane->count;
}

/* Writes the sites, and leaves each access's strides in `numbers` and their change in `sizes`. */
ALWAYS_INLINE void follow_sites(struct memory_writer *writer, const struct access *accesses,
                                size_t count, struct residues *residues)
{
    struct expectation *all = writer->expectations.items;
    uint32_t chunk = writer->chunk;
    struct expectation *expected = expectation_in(&all[writer->last_site], chunk);
    uint8_t *controls = end_of(&writer->lanes[LANE_CONTROLS]),
            *sites = end_of(&writer->lanes[LANE_SITES]);
    for (size_t i = 0; i < count; i++) {
        uint32_t site = accesses[i].site;
        controls[i] = 0;
        if (__builtin_expect(expected->successor != site, 0)) {
            controls[i] = CONTROL_HAS_SITE;
            expected->successor = site;
            memcpy(sites, &site, sizeof site);
            sites += sizeof site;
        }
        expected = expectation_in(&all[site], chunk);
        term_pair *last = (term_pair *)expected->last, *stride = (term_pair *)expected->stride;
        term_pair terms = *(const term_pair *)&accesses[i].address, step = terms - *last;
        residues->numbers[i] = step;
        residues->sizes[i] = step ^ *stride;
        *last = terms;
        *stride = step;
    }
    writer->lanes[LANE_SITES].count = (size_t)(sites - writer->lanes[LANE_SITES].items);
}

/* Compares for the size, since only that can be vectorised. */
ALWAYS_INLINE void size_terms(uint64_t *restrict numbers, uint64_t *restrict sizes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t number = zigzag(numbers[i]);
        uint64_t size = 8 - 2 * (uint64_t)(number >> 48 == 0) - 2 * (uint64_t)(number >> 32 == 0) -
                        (number >> 24 == 0) - (number >> 16 == 0) - (number >> 8 == 0);
        numbers[i] = number;
        sizes[i] = sizes[i] ? size : 0;
    }
}

/* Returns the last site. */
ALWAYS_INLINE uint32_t put_each(struct memory_writer *writer, const struct access *accesses,
                                size_t count)
{
    struct residues residues;
    follow_sites(writer, accesses, count, &residues);
    size_terms((uint64_t *)residues.numbers, (uint64_t *)residues.sizes, 2 * count);

    byte_array *lanes = writer->lanes;
    uint8_t *controls = end_of(&lanes[LANE_CONTROLS]), *addresses = end_of(&lanes[LANE_ADDRESSES]),
            *values = end_of(&lanes[LANE_VALUES]);
    for (size_t i = 0; i < count; i++) {
        uint64_t address = residues.numbers[i][0], value = residues.numbers[i][1];
        size_t address_size = residues.sizes[i][0], value_size = residues.sizes[i][1];
        controls[i] += (uint8_t)(address_size + value_size * TERM_SIZES);
        memcpy(addresses, &address, sizeof address);
        memcpy(values, &value, sizeof value);
        addresses += address_size;
        values += value_size;
    }
    lanes[LANE_CONTROLS].count += count;
    lanes[LANE_ADDRESSES].count = (size_t)(addresses - lanes[LANE_ADDRESSES].items);
    lanes[LANE_VALUES].count = (size_t)(values - lanes[LANE_VALUES].items);
    return accesses[count - 1].site;
}

VECTORISED(uint32_t, put_accesses,
           (struct memory_writer * writer, const struct access *accesses, size_t count),
           (writer, accesses, count), put_each(writer, accesses, count))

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
    writer->last_site = put_accesses(writer, accesses, count);
}

void memory_writer_finish(struct memory_writer *writer)
{
    end_chunk(writer);
    write_packed_chunk(writer);
    write_sites(writer);
    byte_array positions = {0};
    put_positions(&positions, &writer->catalog);
    write_table(writer, MEMORY_POSITIONS, &positions);
}

void memory_writer_free(struct memory_writer *writer)
{
    catalog_free(&writer->catalog);
    free(writer->expectations.items);
    task_await(&writer->packer.task);
    for (size_t lane = 0; lane < MEMORY_LANES; lane++) {
        free(writer->lanes[lane].items);
        free(writer->packer.lanes[lane].items);
    }
    free(writer->packer.packed.items);
    free(writer->packer.payload.items);
    ZSTD_freeCCtx(writer->packer.compressor);
}
