#include "trace/decoder.h"

#include "base/vectors.h"

#include <string.h>

/* Their events must fit in HOP_EVENT_BITS, and in the room beyond a batch's capacity. */
enum { RUN_CODES = 512 };
_Static_assert(RUN_CODES *MAX_EDGE_STEPS < 1 << HOP_EVENT_BITS, "the sums do not run together");

void decoded_init(struct decoded *decoded, const struct route *route, size_t capacity)
{
    size_t room = capacity + RUN_CODES * MAX_EDGE_STEPS;
    *decoded = (struct decoded){.capacity = capacity, .events = allocate(room, sizeof(uint32_t))};
    if (route->tails) {
        decoded->distances = allocate(room, sizeof *decoded->distances);
        decoded->targets = allocate(room, sizeof *decoded->targets);
    }
}

void decoded_free(struct decoded *decoded)
{
    free(decoded->events);
    free(decoded->distances);
    free(decoded->targets);
}

void decoder_init(struct decoder *decoder, const struct native_reader *reader,
                  const struct route *route)
{
    *decoder = (struct decoder){reader, route, .decompressor = ZSTD_createDCtx()};
    if (!decoder->decompressor)
        out_of_memory();
}

void decoder_free(struct decoder *decoder)
{
    ZSTD_freeDCtx(decoder->decompressor);
    free(decoder->payload.items);
    free(decoder->unpacked.items);
}

static bool damaged(const struct decoder *decoder, struct bough_error *error)
{
    uint64_t payload = decoder->reader->places.items[decoder->chunk].offset;
    return native_damaged(decoder->reader, payload - sizeof(struct section_header), error);
}

bool decoder_start(struct decoder *decoder, uint64_t chunk, struct bough_error *error)
{
    const struct chunk_place *place = &decoder->reader->places.items[chunk];
    uint8_t *payload = array_extend(&decoder->payload, place->size);
    decoder->chunk = chunk;
    if (!native_read(decoder->reader, place->offset, payload, place->size, error))
        return false;
    struct cursor in = {payload, payload + place->size, false};
    get_chunk_header(&in, decoder->reader, &decoder->header);
    decoder->codes = get_packed(&in, MAX_CHUNK_CODES, &decoder->unpacked, decoder->decompressor);
    if (decoder->codes.bad)
        return damaged(decoder, error);
    decoder->successors =
        decoder->route->first_hop[decoder->header.first_node] * (uint32_t)sizeof(struct hop);
    decoder->instructions = 0;
    decoder->at_start = true;
    return true;
}

_Static_assert(MAX_EDGE_STEPS * sizeof(uint32_t) == 32, "an edge's events are one copy");

/* As a vector, since compilers split a memcpy in two. */
ALWAYS_INLINE void copy_32(void *to, const void *from)
{
    typedef uint32_t block __attribute__((vector_size(32), aligned(4), may_alias));
    *(block *)to = *(const block *)from;
}

/* Takes up to RUN_CODES codes. It copies a fixed number of events for every hop and keeps only as
 * many as it has, which spares the loop any branch that depends on the trace. With hops of three
 * events (a b c) and two (d e), where ? is whatever follows them in the route:
 *
 *     after the first    a b c ? ? ? ? ?          count 3
 *     after the second   a b c d e ? ? ? ? ? ?    count 5
 *
 * `sums` adds up the events in its low 16 bits and the instructions above them, in one addition.
 * `tail` holds the instructions of events that the pass did not ask for, which go to the next. */
ALWAYS_INLINE bool follow(struct decoder *decoder, struct decoded *out, size_t codes,
                          unsigned details)
{
    const struct route route = *decoder->route;
    const uint8_t *next = decoder->codes.next, *end = next + codes;
    size_t successors = decoder->successors, start = out->batch.count;
    uint32_t *events = out->events + start, *distances = details ? out->distances + start : NULL;
    uint64_t *targets = details ? out->targets + start : NULL, sums = 0, tail = out->tail;
    do {
        size_t code = *next++;
        if (__builtin_expect(code == LONG_CODE, 0)) {
            if (decoder->codes.end - next < LONG_CODE_SIZE - 1)
                return false;
            code = next[0] | next[1] << 8 | next[2] << 16;
            next += LONG_CODE_SIZE - 1;
            if (successors / sizeof(struct hop) + code >= route.hop_count)
                return false;
        }
        const struct hop *hop =
            (const struct hop *)((const char *)(route.hops + code) + successors);
        size_t count = (uint16_t)sums, first = hop->first_event;
        uint64_t counts = hop->counts;
        successors = hop->successors;
        sums += counts;
        copy_32(events + count, route.events + first);
        if (details & BOUGH_TARGETS) {
            copy_32(targets + count, route.targets + first);
            copy_32(targets + count + 4, route.targets + first + 4);
        }
        if (details & BOUGH_INSTRUCTIONS) {
            copy_32(distances + count, route.distances + first);
            distances[count] = (uint32_t)MIN(route.distances[first] + tail, UINT32_MAX);
            tail = (tail & (0 - (uint64_t)((uint16_t)counts == 0))) + route.tails[hop - route.hops];
        }
    } while (next < end);
    decoder->codes.next = next;
    decoder->successors = (uint32_t)successors;
    out->batch.count += (uint16_t)sums;
    out->batch.instructions += sums >> HOP_EVENT_BITS;
    out->tail = tail;
    return true;
}

ALWAYS_INLINE bool follow_facts(struct decoder *decoder, struct decoded *out, size_t codes)
{
    switch (decoder->route->facts & (BOUGH_TARGETS | BOUGH_INSTRUCTIONS)) {
    case 0:
        return follow(decoder, out, codes, 0);
    case BOUGH_TARGETS:
        return follow(decoder, out, codes, BOUGH_TARGETS);
    case BOUGH_INSTRUCTIONS:
        return follow(decoder, out, codes, BOUGH_INSTRUCTIONS);
    default:
        return follow(decoder, out, codes, BOUGH_TARGETS | BOUGH_INSTRUCTIONS);
    }
}

VECTORISED(bool, follow_run, (struct decoder * decoder, struct decoded *out, size_t codes),
           (decoder, out, codes), follow_facts(decoder, out, codes))

static bool follow_route(struct decoder *decoder, struct decoded *out)
{
    out->tail = 0;
    while (cursor_has_more(&decoder->codes) && out->batch.count < out->capacity)
        if (!follow_run(decoder, out,
                        MIN((size_t)(decoder->codes.end - decoder->codes.next), RUN_CODES)))
            return false;
    return true;
}

bool decoder_fill(struct decoder *decoder, struct decoded *out, struct bough_error *error)
{
    const struct catalog *catalog = &decoder->reader->base.catalog;
    const struct chunk_header *header = &decoder->header;
    unsigned facts = decoder->route->facts;
    out->batch = (struct bough_batch){
        .events = out->events,
        .targets = facts & BOUGH_TARGETS ? out->targets : NULL,
        .distances = facts & BOUGH_INSTRUCTIONS ? out->distances : NULL,
        .sites = catalog->sites.items,
        .site_count = (uint32_t)catalog->sites.count,
        .thread = header->chunk.thread,
        .process = catalog->streams.items[header->chunk.thread - 1].process,
        .starts_chunk = decoder->at_start,
        .chunk = decoder->chunk,
    };
    if (decoder->at_start) {
        out->batch.conditionals_before = header->chunk.conditionals_before;
        out->batch.instructions_before = header->chunk.instructions_before;
        out->batch.call_depth = header->call_depth;
        out->batch.call_stack = memcpy(out->call_stack, header->call_stack,
                                       header->call_depth * sizeof *out->call_stack);
    }
    decoder->at_start = false;
    if (!follow_route(decoder, out))
        return damaged(decoder, error);
    decoder->instructions += out->batch.instructions;
    out->ends_chunk = !cursor_has_more(&decoder->codes);
    if (out->ends_chunk && decoder->instructions != header->chunk.instructions)
        return damaged(decoder, error);
    return true;
}
