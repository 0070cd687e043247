#include "trace/memory_reader.h"

#include "trace/layout.h"
#include "trace/positions.h"

enum {
    MAX_LANE_SIZE = MAX_CHUNK_ACCESSES * sizeof(uint64_t),
    /* A run is decoded before its lanes' ends are checked. */
    LANE_SLACK = (MAX_RUN_ACCESSES + 1) * sizeof(uint64_t),
};

bool has_memory_accesses(const struct bough_reader *trace)
{
    struct attachment_search search = {.tag = SECTION_MEMORY};
    bool found = attachment_next(trace, &search, &(struct bough_error){0}) == ATTACHMENT_FOUND;
    free(search.payload.items);
    return found;
}

static struct cursor cursor_on(const byte_array *bytes)
{
    return (struct cursor){bytes->items, bytes->items + bytes->count, false};
}

static void get_sites(struct cursor *in, struct catalog *catalog)
{
    for (uint64_t pc = 0;
         cursor_has_more(in) && cursor_require(in, catalog->sites.count < MAX_SITES);) {
        struct bough_site *site = array_push(&catalog->sites);
        site->pc = pc += unzigzag(get_number(in));
        site->module = (uint32_t)get_number_below(in, catalog->modules.count);
        site->kind = (uint8_t)get_number_below(in, MEMORY_KINDS);
        site->flags = (uint8_t)get_number_below(in, UINT8_MAX + 1);
        site->version = (uint32_t)get_number_below(in, UINT32_MAX);
    }
}

static bool load_section(struct memory_reader *reader, struct expansion *expansion)
{
    struct catalog *catalog = &reader->sites->catalog;
    struct cursor in = cursor_on(&reader->search.payload);
    uint64_t part = get_number(&in);
    if (part == MEMORY_CHUNK) {
        uint32_t thread = (uint32_t)get_number_below(&in, reader->trace->catalog.streams.count + 1);
        *array_push(&reader->chunks) = (struct memory_chunk){thread, reader->search.next - 1};
        return thread > 0 && catalog->sites.count > 0;
    }
    if (part == MEMORY_SITES || part == MEMORY_POSITIONS) {
        in = get_table(&in, expansion, &reader->lanes[0], reader->decompressor);
        (part == MEMORY_SITES ? get_sites : get_positions)(&in, catalog);
    }
    return !in.bad;
}

static int by_thread(const void *left, const void *right)
{
    const struct memory_chunk *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->attachment > b->attachment) - (a->attachment < b->attachment);
}

static void close_nothing(struct bough_reader *sites)
{
    (void)sites;
}

bool memory_reader_open(struct memory_reader *reader, const struct bough_reader *trace,
                        struct bough_error *error)
{
    static const struct source_operations operations = {.close = close_nothing};
    *reader =
        (struct memory_reader){trace, allocate(1, sizeof *reader->sites),
                               .search.tag = SECTION_MEMORY, .decompressor = ZSTD_createDCtx()};
    if (!reader->decompressor)
        out_of_memory();
    *reader->sites =
        (struct bough_reader){.operations = &operations, .name = copy_string(trace->name)};
    for (size_t i = 0; i < trace->catalog.modules.count; i++)
        catalog_add_module(&reader->sites->catalog, &trace->catalog.modules.items[i]);
    enum attachment_result result;
    struct expansion expansion = {0};
    while ((result = attachment_next(trace, &reader->search, error)) == ATTACHMENT_FOUND)
        if (!load_section(reader, &expansion))
            return attachment_damaged(trace, &reader->search, error);
    if (reader->chunks.count > 0)
        qsort(reader->chunks.items, reader->chunks.count, sizeof *reader->chunks.items, by_thread);
    reader->expectations =
        allocate(reader->sites->catalog.sites.count, sizeof *reader->expectations);
    return result == ATTACHMENT_NONE;
}

/* Unpacks the next lane into `bytes`, with LANE_SLACK after it. */
static struct cursor get_lane(struct cursor *in, byte_array *bytes, ZSTD_DCtx *decompressor)
{
    uint64_t size = get_number(in);
    if (!cursor_require(in, size <= (size_t)(in->end - in->next)))
        size = 0;
    struct cursor packed = {in->next, in->next + size, false};
    in->next += size;
    struct cursor lane = get_packed(&packed, MAX_LANE_SIZE, bytes, decompressor);
    size = cursor_require(in, !packed.bad && !lane.bad) ? (size_t)(lane.end - lane.next) : 0;
    bytes->count = size;
    if (lane.next != bytes->items) {
        bytes->count = 0;
        put_bytes(bytes, lane.next, size);
    }
    array_extend(bytes, size + LANE_SLACK);
    return (struct cursor){bytes->items, bytes->items + size, false};
}

static inline uint64_t get_term(const uint8_t **in, struct expectation *expected, size_t term,
                                size_t size)
{
    static const uint64_t masks[TERM_SIZES] = {
        0,          0xff,         0xffff,         0xffffff,
        0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
        UINT64_MAX};
    uint64_t number;
    memcpy(&number, *in, sizeof number);
    *in += size;
    expected->stride[term] =
        unzigzag(number & masks[size]) | (expected->stride[term] & -(uint64_t)(size == 0));
    return expected->last[term] += expected->stride[term];
}

static bool get_accesses(struct memory_reader *reader, struct cursor *lanes, uint32_t *last_site,
                         struct access *accesses, size_t count)
{
    const uint8_t *controls = lanes[LANE_CONTROLS].next, *sites = lanes[LANE_SITES].next,
                  *addresses = lanes[LANE_ADDRESSES].next, *values = lanes[LANE_VALUES].next;
    size_t site_count = reader->sites->catalog.sites.count;
    struct expectation *all = reader->expectations;
    uint32_t chunk = reader->chunks_read, site = *last_site;
    struct expectation *expected = expectation_in(&all[site], chunk);
    for (size_t i = 0; i < count; i++) {
        unsigned sizes = controls[i] % CONTROL_HAS_SITE;
        if (sizes >= TERM_SIZES * TERM_SIZES)
            return false;
        if (controls[i] & CONTROL_HAS_SITE) {
            memcpy(&expected->successor, sites, sizeof site);
            sites += sizeof site;
            if (expected->successor >= site_count)
                return false;
        }
        site = expected->successor;
        expected = expectation_in(&all[site], chunk);
        accesses[i].site = site;
        accesses[i].address = get_term(&addresses, expected, 0, sizes % TERM_SIZES);
        accesses[i].value = get_term(&values, expected, 1, sizes / TERM_SIZES);
    }
    *last_site = site;
    lanes[LANE_CONTROLS].next += count;
    lanes[LANE_SITES].next = sites;
    lanes[LANE_ADDRESSES].next = addresses;
    lanes[LANE_VALUES].next = values;
    for (size_t lane = 0; lane < MEMORY_LANES; lane++)
        if (lanes[lane].next > lanes[lane].end)
            return false;
    return true;
}

bool memory_reader_read(struct memory_reader *reader, const struct memory_chunk *chunk,
                        void (*take)(void *context, const struct access_run *run), void *context,
                        struct bough_error *error)
{
    reader->search.next = chunk->attachment;
    if (attachment_next(reader->trace, &reader->search, error) != ATTACHMENT_FOUND)
        return false;
    struct cursor in = cursor_on(&reader->search.payload), lanes[MEMORY_LANES];
    cursor_require(&in, get_number(&in) == MEMORY_CHUNK && get_number(&in) == chunk->thread);
    for (size_t lane = 0; lane < MEMORY_LANES; lane++)
        lanes[lane] = get_lane(&in, &reader->lanes[lane], reader->decompressor);
    reader->chunks_read++;

    struct access accesses[MAX_RUN_ACCESSES];
    struct access_run run = {.accesses = accesses};
    struct cursor *runs = &lanes[LANE_RUNS];
    for (uint32_t site = 0; !in.bad && cursor_has_more(runs);) {
        run.count = get_number_below(runs, MAX_RUN_ACCESSES + 1);
        run.clock_before = run.clock_after + get_number(runs);
        run.clock_after = run.clock_before + get_number(runs);
        if (cursor_require(&in,
                           !runs->bad && get_accesses(reader, lanes, &site, accesses, run.count)))
            take(context, &run);
    }
    for (size_t lane = 0; lane < MEMORY_LANES; lane++)
        cursor_require(&in, !cursor_has_more(&lanes[lane]));
    return !in.bad || attachment_damaged(reader->trace, &reader->search, error);
}

void memory_reader_free(struct memory_reader *reader)
{
    free(reader->chunks.items);
    free(reader->search.payload.items);
    free(reader->expectations);
    for (size_t lane = 0; lane < MEMORY_LANES; lane++)
        free(reader->lanes[lane].items);
    ZSTD_freeDCtx(reader->decompressor);
}
