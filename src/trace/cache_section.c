#include "trace/cache_section.h"

#include "trace/attachments.h"

enum { LONG_GAP = UINT8_MAX, HAS_MORE = 1 << 5, IS_COARSE = 1 << 6 };

static void put_misses(byte_array *out, const struct outcome_stretch *stretch)
{
    uint32_t last = 0;
    for (size_t i = 0; i < stretch->misses.count; i++) {
        const struct placed_outcome *miss = &stretch->misses.items[i];
        struct cache_outcome outcome = miss->outcome;
        put_number(out, miss->instruction - last);
        put_number(out, outcome.level | outcome.was_prefetched << 2 | outcome.missed_tlb << 3 |
                            outcome.is_write << 4 | (outcome.more_lines ? HAS_MORE : 0) |
                            (outcome.is_coarse ? IS_COARSE : 0));
        if (outcome.more_lines)
            put_number(out, outcome.more_lines);
        last = miss->instruction;
    }
}

static void get_misses(struct cursor *in, struct outcome_stretch *stretch)
{
    for (uint64_t instruction = 0; cursor_has_more(in);) {
        instruction += get_number_below(in, stretch->length - instruction);
        uint64_t bits = get_number(in);
        *array_push(&stretch->misses) = (struct placed_outcome){
            .instruction = (uint32_t)instruction,
            .outcome = {.level = bits & 3,
                        .was_prefetched = bits >> 2 & 1,
                        .missed_tlb = bits >> 3 & 1,
                        .is_write = bits >> 4 & 1,
                        .is_coarse = (bits & IS_COARSE) != 0,
                        .more_lines =
                            bits & HAS_MORE ? (uint16_t)get_number_below(in, UINT16_MAX + 1) : 0}};
    }
}

/* Two bytes each, since there are many: the gap, and the distance. A distance of 0 only bridges. */
static void put_feeds(byte_array *out, const struct outcome_stretch *stretch)
{
    uint8_t *next = out->items = allocate(stretch->feeds.count + stretch->length / LONG_GAP + 1, 2);
    uint32_t last = 0, start = (uint32_t)stretch->start << 8, length = (uint32_t)stretch->length;
    for (const uint32_t *item = stretch->feeds.items, *end = item + stretch->feeds.count;
         item < end; item++) {
        uint32_t feed = *item - start, instruction = feed >> 8;
        if (instruction < last || instruction >= length)
            continue;
        for (; instruction - last > LONG_GAP; last += LONG_GAP, next += 2)
            next[0] = LONG_GAP;
        *next++ = (uint8_t)(instruction - last);
        *next++ = (uint8_t)feed;
        last = instruction;
    }
    out->count = (size_t)(next - out->items);
}

static void get_feeds(struct cursor *in, struct outcome_stretch *stretch)
{
    size_t count = (size_t)(in->end - in->next) / 2;
    uint32_t *feeds = array_extend(&stretch->feeds, count);
    uint64_t instruction = 0;
    for (size_t i = 0; i < count; i++) {
        instruction += in->next[2 * i];
        feeds[i] = (uint32_t)instruction << 8 | in->next[2 * i + 1];
    }
    cursor_require(in, instruction < stretch->length);
}

void outcome_stretch_write(struct outcome_stretch *stretch, struct encoder *encoder)
{
    if (stretch->length > 0 && stretch->misses.count + stretch->feeds.count > 0 &&
        !encoder->drops_chunks) {
        byte_array misses = {0}, packed = {0}, feeds = {0};
        put_misses(&misses, stretch);
        put_packed(&packed, misses.items, misses.count, encoder->compressor);
        put_number(&encoder->payload, stretch->thread);
        put_number(&encoder->payload, stretch->start);
        put_number(&encoder->payload, stretch->length);
        put_number(&encoder->payload, packed.count);
        put_bytes(&encoder->payload, packed.items, packed.count);
        put_feeds(&feeds, stretch);
        encoder_write_packed(encoder, SECTION_CACHES, &feeds);
        free(misses.items);
        free(packed.items);
    }
    stretch->start += stretch->length;
    stretch->length = stretch->misses.count = stretch->feeds.count = 0;
}

void outcome_stretch_free(struct outcome_stretch *stretch)
{
    free(stretch->misses.items);
    free(stretch->feeds.items);
}

struct stretch_place {
    uint32_t thread;
    uint64_t start, end;
    size_t attachment;
};

struct outcome_reader {
    const struct bough_reader *trace;
    ARRAY(struct stretch_place) places; /* By thread and start. */
    struct attachment_search search;
    ZSTD_DCtx *decompressor;
    byte_array unpacked;

    const struct stretch_place *loaded;
    struct outcome_stretch stretch;
    struct cursor packed_feeds;
    bool has_feeds;
    outcome_list found;
};

static struct cursor get_header(const byte_array *payload, struct outcome_stretch *stretch)
{
    struct cursor in = {.next = payload->items, .end = payload->items + payload->count};
    stretch->thread = (uint32_t)get_number(&in);
    stretch->start = get_number_below(&in, INT64_MAX);
    stretch->length = get_number_below(&in, (1 << STRETCH_BITS) + 1);
    cursor_require(&in, stretch->length > 0);
    return in;
}

static int by_thread_and_start(const void *left, const void *right)
{
    const struct stretch_place *a = left, *b = right;
    return a->thread != b->thread ? (a->thread > b->thread) - (a->thread < b->thread)
                                  : (a->start > b->start) - (a->start < b->start);
}

static bool list_places(struct outcome_reader *reader, struct bough_error *error)
{
    enum attachment_result result;
    while ((result = attachment_next(reader->trace, &reader->search, error)) == ATTACHMENT_FOUND) {
        struct outcome_stretch header;
        if (get_header(&reader->search.payload, &header).bad)
            return attachment_damaged(reader->trace, &reader->search, error);
        *array_push(&reader->places) =
            (struct stretch_place){.thread = header.thread,
                                   .start = header.start,
                                   .end = header.start + header.length,
                                   .attachment = reader->search.next - 1};
    }
    qsort(array_extend(&reader->places, 0), reader->places.count, sizeof *reader->places.items,
          by_thread_and_start);
    return result == ATTACHMENT_NONE;
}

struct outcome_reader *outcome_reader_open(const struct bough_reader *trace,
                                           struct bough_error *error)
{
    struct outcome_reader *reader = allocate(1, sizeof *reader);
    *reader = (struct outcome_reader){
        .trace = trace, .search.tag = SECTION_CACHES, .decompressor = ZSTD_createDCtx()};
    if (!reader->decompressor)
        out_of_memory();
    if (list_places(reader, error))
        return reader;
    outcome_reader_close(reader);
    return NULL;
}

static bool unpack(struct outcome_reader *reader, struct cursor packed,
                   void (*get)(struct cursor *, struct outcome_stretch *),
                   struct bough_error *error)
{
    struct cursor in =
        get_packed(&packed, MAX_SECTION_SIZE, &reader->unpacked, reader->decompressor);
    get(&in, &reader->stretch);
    return !in.bad || attachment_damaged(reader->trace, &reader->search, error);
}

static bool load(struct outcome_reader *reader, const struct stretch_place *place,
                 struct bough_error *error)
{
    reader->search.next = place->attachment;
    reader->stretch.misses.count = reader->stretch.feeds.count = 0;
    reader->has_feeds = false;
    if (attachment_next(reader->trace, &reader->search, error) != ATTACHMENT_FOUND)
        return false;
    reader->loaded = place;
    struct cursor in = get_header(&reader->search.payload, &reader->stretch);
    uint64_t size = get_number(&in);
    if (in.bad || size > (size_t)(in.end - in.next))
        return attachment_damaged(reader->trace, &reader->search, error);
    reader->packed_feeds = (struct cursor){.next = in.next + size, .end = in.end};
    return unpack(reader, (struct cursor){.next = in.next, .end = in.next + size}, get_misses,
                  error);
}

/* The index of the first item, whose first word is its key, with a key of at least `key`. */
static size_t first_from(const void *items, size_t count, size_t size, uint64_t key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (*(const uint32_t *)((const char *)items + middle * size) < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Stretches may overlap a little, so only what comes after the last found counts. */
static void find_misses(const struct outcome_stretch *stretch, uint64_t start, size_t count,
                        outcome_list *found)
{
    const struct placed_outcome *misses = stretch->misses.items;
    uint64_t from = start + (found->count ? found->items[found->count - 1].instruction + 1 : 0);
    for (size_t i = first_from(misses, stretch->misses.count, sizeof *misses,
                               from - MIN(from, stretch->start));
         i < stretch->misses.count && stretch->start + misses[i].instruction < start + count; i++)
        *array_push(found) = (struct placed_outcome){
            .instruction = (uint32_t)(stretch->start + misses[i].instruction - start),
            .outcome = misses[i].outcome};
}

static void spread_feeds(const struct outcome_stretch *stretch, uint64_t start, size_t count,
                         struct cache_outcome *all)
{
    const uint32_t *feeds = stretch->feeds.items;
    uint64_t shift = stretch->start - start;
    for (size_t i = first_from(feeds, stretch->feeds.count, sizeof *feeds,
                               (start - MIN(start, stretch->start)) << 8);
         i < stretch->feeds.count && (feeds[i] >> 8) + shift < count; i++)
        all[(feeds[i] >> 8) + shift].store_distance = (uint8_t)feeds[i];
}

static const struct stretch_place *first_place(const struct outcome_reader *reader, uint32_t thread,
                                               uint64_t start)
{
    size_t low = 0, high = reader->places.count;
    while (low < high) {
        const struct stretch_place *middle = &reader->places.items[(low + high) / 2];
        if (middle->thread < thread || (middle->thread == thread && middle->end <= start))
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return reader->places.items + low;
}

const outcome_list *outcomes_read(struct outcome_reader *reader, uint32_t thread, uint64_t start,
                                  size_t count, struct cache_outcome *all,
                                  struct bough_error *error)
{
    const struct stretch_place *end = reader->places.items + reader->places.count;
    reader->found.count = 0;
    for (const struct stretch_place *place = first_place(reader, thread, start);
         place < end && place->thread == thread && place->start < start + count; place++) {
        if (place != reader->loaded && !load(reader, place, error))
            return NULL;
        find_misses(&reader->stretch, start, count, &reader->found);
        if (!all)
            continue;
        if (!reader->has_feeds && !unpack(reader, reader->packed_feeds, get_feeds, error))
            return NULL;
        reader->has_feeds = true;
        spread_feeds(&reader->stretch, start, count, all);
    }
    for (size_t i = 0; all && i < reader->found.count; i++) {
        struct placed_outcome miss = reader->found.items[i];
        miss.outcome.store_distance = all[miss.instruction].store_distance;
        all[miss.instruction] = miss.outcome;
    }
    return &reader->found;
}

void outcome_reader_close(struct outcome_reader *reader)
{
    if (!reader)
        return;
    free(reader->found.items);
    free(reader->places.items);
    free(reader->search.payload.items);
    ZSTD_freeDCtx(reader->decompressor);
    free(reader->unpacked.items);
    outcome_stretch_free(&reader->stretch);
    free(reader);
}

bool copy_cache_sections(const struct bough_reader *trace, struct encoder *encoder,
                         struct bough_error *error)
{
    struct attachment_search search = {.tag = SECTION_CACHES};
    enum attachment_result result;
    while ((result = attachment_next(trace, &search, error)) == ATTACHMENT_FOUND) {
        put_bytes(&encoder->payload, search.payload.items, search.payload.count);
        encoder_end_section(encoder, SECTION_CACHES);
    }
    free(search.payload.items);
    return result == ATTACHMENT_NONE;
}
