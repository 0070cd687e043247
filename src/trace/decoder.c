#include "trace/decoder.h"

#include <string.h>

void decoded_init(struct decoded *decoded, const struct route *route, size_t capacity)
{
    size_t room = capacity + MAX_EDGE_STEPS;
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
    const uint32_t *first_hop = &decoder->route->first_hop[decoder->header.first_node];
    decoder->successors = first_hop[0];
    decoder->successor_count = first_hop[1] - first_hop[0];
    decoder->instructions = 0;
    decoder->at_start = true;
    return true;
}

/* Copies a fixed `width` of events for every hop and keeps only as many as it has, which spares
 * the loop any branch that depends on the trace. Stops early at a code that names no edge. */
static inline __attribute__((always_inline)) bool
follow(struct decoder *decoder, struct decoded *out, size_t width, bool detailed)
{
    const struct route route = *decoder->route;
    const uint8_t *next = decoder->codes.next, *end = decoder->codes.end;
    size_t successors = decoder->successors, successor_count = decoder->successor_count;
    size_t count = 0, capacity = out->capacity;
    uint32_t *events = out->events, *distances = out->distances;
    uint64_t *targets = out->targets, instructions = 0, tail = 0;
    while (next < end && count < capacity) {
        size_t code = *next++;
        if (__builtin_expect(code == LONG_CODE, 0)) {
            if (end - next < LONG_CODE_SIZE - 1)
                return false;
            code = next[0] | next[1] << 8 | next[2] << 16;
            next += LONG_CODE_SIZE - 1;
        }
        if (__builtin_expect(code >= successor_count, 0))
            return false;
        const struct hop hop = (route.hops + code)[successors];
        memcpy(events + count, route.events + hop.first_event, width * sizeof *events);
        if (detailed) {
            memcpy(targets + count, route.targets + hop.first_event, width * sizeof *targets);
            memcpy(distances + count, route.distances + hop.first_event, width * sizeof *distances);
            distances[count] = (uint32_t)MIN(route.distances[hop.first_event] + tail, UINT32_MAX);
            tail = (tail & (0 - (uint64_t)(hop.event_count == 0))) + route.tails[successors + code];
        }
        count += hop.event_count;
        instructions += hop.instructions;
        successors = hop.successors;
        successor_count = hop.successor_count;
    }
    decoder->codes.next = next;
    decoder->successors = (uint32_t)successors;
    decoder->successor_count = (uint32_t)successor_count;
    out->batch.count = count;
    out->batch.instructions = instructions;
    out->tail = tail;
    return true;
}

static bool follow_route(struct decoder *decoder, struct decoded *out)
{
    unsigned width = decoder->route->width;
    if (decoder->route->tails)
        return width <= 1 ? follow(decoder, out, 1, true)
                          : follow(decoder, out, MAX_EDGE_STEPS, true);
    if (width <= 1)
        return follow(decoder, out, 1, false);
    return width <= 4 ? follow(decoder, out, 4, false)
                      : follow(decoder, out, MAX_EDGE_STEPS, false);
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
