#include "trace/walk.h"

enum {
    RUN_BYTES = (WALK_RUN + WALK_SLACK) * LONG_CODE_SIZE,
    /* Beyond this depth the older half is forgotten. */
    TRACKED_CALLS = 4096,
    UNWIND_REACH = 256,
};

static void begin_chunk(struct walk *walk, uint32_t node)
{
    walk->head.next_code = walk->codes;
    walk->first_node = node;
    walk->conditionals_before = walk->head.conditionals;
    walk->instructions_before = walk->head.instructions;

    size_t depth = MIN(walk->head.top_frame - walk->frames, MAX_STORED_CALLS);
    walk->stored_calls.count = 0;
    put_number(&walk->stored_calls, depth);
    for (const uint32_t *frame = walk->head.top_frame + 1 - depth; depth > 0; depth--)
        put_number(&walk->stored_calls, walk->encoder->call_sites.items[*frame++ / FRAME_SCALE]);
}

void walk_begin(struct walk *walk, struct encoder *encoder, uint32_t thread)
{
    *walk = (struct walk){.encoder = encoder, .thread = thread, .code_capacity = RUN_BYTES};
    walk->codes = allocate(walk->code_capacity, 1);
    walk->frames = allocate(TRACKED_CALLS + WALK_RUN + 2 * WALK_SLACK, sizeof *walk->frames);
    walk->frames += WALK_SLACK;
    walk->head.top_frame = walk->frames;
    begin_chunk(walk, START_NODE);
}

static void write_chunk(const struct walk *walk)
{
    struct encoder *encoder = walk->encoder;
    encoder_write_definitions(encoder);
    byte_array *out = &encoder->payload;
    put_number(out, walk->thread);
    put_number(out, walk->conditionals_before);
    put_number(out, walk->instructions_before);
    put_number(out, walk->head.conditionals - walk->conditionals_before);
    put_number(out, walk->head.instructions - walk->instructions_before);
    put_number(out, walk->first_node);
    put_bytes(out, walk->stored_calls.items, walk->stored_calls.count);
    put_packed(out, walk->codes, (size_t)(walk->head.next_code - walk->codes), encoder->compressor);
    encoder_end_section(encoder, SECTION_CHUNK);
}

void walk_end_chunk(struct walk *walk, uint32_t node)
{
    const struct encoder *encoder = walk->encoder;
    if (walk->head.next_code == walk->codes)
        return;
    if (encoder->on_chunk)
        encoder->on_chunk(encoder->context, walk->thread, walk->first_node, walk->codes,
                          walk->head.next_code);
    if (!encoder->drops_chunks)
        write_chunk(walk);
    begin_chunk(walk, node);
}

void walk_checkpoint(struct walk *walk, uint32_t node)
{
    if (walk->head.top_frame - walk->frames > TRACKED_CALLS) {
        size_t kept = TRACKED_CALLS / 2;
        memmove(walk->frames + 1, walk->head.top_frame + 1 - kept, kept * sizeof *walk->frames);
        walk->head.top_frame = walk->frames + kept;
    }

    /* The limit on codes ends the chunks of code that has few conditionals. */
    uint64_t wanted = walk->encoder->chunk_conditionals;
    size_t used = (size_t)(walk->head.next_code - walk->codes);
    if (walk->head.conditionals - walk->conditionals_before >= wanted ||
        used >= MIN(wanted * 4, MAX_CHUNK_CODES - RUN_BYTES)) {
        walk_end_chunk(walk, node);
    } else if (walk->code_capacity - used < RUN_BYTES) {
        walk->code_capacity = walk->code_capacity * 3 / 2 + RUN_BYTES;
        walk->codes = realloc(walk->codes, walk->code_capacity);
        if (!walk->codes)
            out_of_memory();
        walk->head.next_code = walk->codes + used;
    }
}

void walk_take(struct walk *walk, const struct passage *passage)
{
    uint32_t index = encoder_edge(walk->encoder, passage);
    struct encoded_edge *edge = &walk->encoder->edges.items[index];
    edge->executed++;
    walk_move(walk, &walk->head, &edge->move);
    walk_checkpoint(walk, passage->to);
}

void walk_end(struct walk *walk)
{
    walk_end_chunk(walk, START_NODE);
    free(walk->codes);
    free(walk->frames - WALK_SLACK);
    free(walk->stored_calls.items);
    *walk = (struct walk){0};
}

uint32_t *walk_unwind(const struct walk *walk, uint32_t *top_frame, uint32_t frame)
{
    const struct encoder *encoder = walk->encoder;
    if (top_frame > walk->frames) {
        /* A call of unknown length has no known return point, so any return ends it. */
        uint32_t call = encoder->call_sites.items[*top_frame / FRAME_SCALE];
        if (encoder->catalog.sites.items[call].length == 0)
            return top_frame;
    }
    const uint32_t *floor = top_frame - MIN(top_frame - walk->frames, UNWIND_REACH);
    for (uint32_t *candidate = top_frame; candidate > floor; candidate--)
        if (*candidate == frame)
            return candidate;
    /* A signal handler's return, or a return used as a jump: it ends no call. */
    return top_frame + 1;
}
