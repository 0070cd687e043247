#include "trace/walk.h"

enum {
    RUN_BYTES = (WALK_RUN + 1) * (MOVE_CODES + 1),
    RUN_FRAMES = (WALK_RUN + 2) * MOVE_PUSHES,
    /* Beyond this depth the older half is forgotten. */
    TRACKED_CALLS = 4096,
    UNWIND_REACH = 256,
    UNWIND_STRIDE = MOVE_POPS, /* There are that many zeros below the stack. */
};

static void begin_chunk(struct walk *walk, uint32_t node)
{
    walk->head.next_code = walk->codes;
    walk->first_node = node;
    walk->packed.count = 0;
    walk->conditionals_before = walk->head.conditionals;
    walk->instructions_before = walk->head.instructions;

    size_t depth = MIN(walk->head.top_frame - walk->frames, MAX_STORED_CALLS);
    walk->stored_calls.count = 0;
    put_number(&walk->stored_calls, depth);
    for (const uint32_t *frame = walk->head.top_frame + 1 - depth; depth > 0; depth--)
        put_number(&walk->stored_calls, walk->encoder->call_sites.items[*frame++ / 2]);
}

void walk_begin(struct walk *walk, struct encoder *encoder, uint32_t thread)
{
    *walk = (struct walk){.encoder = encoder, .thread = thread, .code_capacity = RUN_BYTES};
    walk->codes = allocate(walk->code_capacity, 1);
    walk->frames = allocate(MOVE_POPS + TRACKED_CALLS + RUN_FRAMES, sizeof *walk->frames);
    walk->frames += MOVE_POPS; /* Zeros, which no return matches. */
    walk->head.top_frame = walk->frames;
    begin_chunk(walk, START_NODE);
}

void walk_pack(struct walk *walk, ZSTD_CCtx *compressor)
{
    put_packed(&walk->packed, walk->codes, (size_t)(walk->head.next_code - walk->codes),
               compressor);
}

static void write_chunk(struct walk *walk)
{
    struct encoder *encoder = walk->encoder;
    if (walk->packed.count == 0)
        walk_pack(walk, encoder->compressor);
    encoder_write_definitions(encoder);
    byte_array *out = &encoder->payload;
    put_number(out, walk->thread);
    put_number(out, walk->conditionals_before);
    put_number(out, walk->instructions_before);
    put_number(out, walk->head.conditionals - walk->conditionals_before);
    put_number(out, walk->head.instructions - walk->instructions_before);
    put_number(out, walk->first_node);
    put_bytes(out, walk->stored_calls.items, walk->stored_calls.count);
    put_bytes(out, walk->packed.items, walk->packed.count);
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

bool walk_make_room(struct walk *walk)
{
    if (walk->head.top_frame - walk->frames > TRACKED_CALLS) {
        size_t kept = TRACKED_CALLS / 2;
        memmove(walk->frames + 1, walk->head.top_frame + 1 - kept, kept * sizeof *walk->frames);
        walk->head.top_frame = walk->frames + kept;
    }

    size_t used = (size_t)(walk->head.next_code - walk->codes);
    if (walk->code_capacity - used < RUN_BYTES) {
        walk->code_capacity = walk->code_capacity * 3 / 2 + RUN_BYTES;
        walk->codes = realloc(walk->codes, walk->code_capacity);
        if (!walk->codes)
            out_of_memory();
        walk->head.next_code = walk->codes + used;
    }
    /* The limit on codes ends the chunks of code that has few conditionals. */
    uint64_t wanted = walk->encoder->chunk_conditionals, start = walk->conditionals_before;
    start -= walk->encoder->aligns_chunks ? start % wanted : 0;
    return walk->head.conditionals - start >= wanted ||
           used >= MIN(wanted * 4, MAX_CHUNK_CODES / 2);
}

void walk_checkpoint(struct walk *walk, uint32_t node)
{
    if (walk_make_room(walk))
        walk_end_chunk(walk, node);
}

/* Without a branch, so that it becomes a few vector instructions. Some runtimes return unmatched
 * all the time. */
static bool holds_frame(const uint32_t frames[UNWIND_STRIDE], uint32_t frame)
{
    int matches = 0;
    for (size_t i = 0; i < UNWIND_STRIDE; i++)
        matches += frames[i] == frame;
    return matches != 0;
}

/* For a move that does not match: the top from which it would. */
static uint32_t *unwind(const struct walk *walk, const struct move *move)
{
    uint32_t *top = walk->head.top_frame, *lowest = walk->frames + 1 - move->first_frame;
    /* A call of unknown length has no known return point, so any return ends it. */
    if (*top & FRAME_IS_VAGUE)
        return MAX(top, lowest);
    const uint32_t *floor = top - MIN(top - walk->frames, UNWIND_REACH);
    for (uint32_t *candidate = top; candidate > floor; candidate -= UNWIND_STRIDE)
        if (holds_frame(candidate + 1 - UNWIND_STRIDE, move->popped)) {
            while (*candidate != move->popped)
                candidate--;
            return MAX(candidate - move->first_frame, lowest);
        }
    /* A signal handler's return, or a return used as a jump: it ends no call. */
    return MAX(top + 1, lowest);
}

void walk_move(struct walk *walk, const struct move *move)
{
    if (!move_matches(move, walk->head.top_frame))
        walk->head.top_frame = unwind(walk, move);
    move_write(move, &walk->head.next_code, &walk->head.top_frame);
    walk->head.conditionals += move->conditionals;
    walk->head.instructions += move->instructions;
}

void walk_take(struct walk *walk, const struct passage *passage)
{
    uint32_t index = encoder_edge(walk->encoder, passage);
    struct encoded_edge *edge = &walk->encoder->edges.items[index];
    edge->executed++;
    walk_move(walk, &edge->move);
    walk_checkpoint(walk, passage->to);
}

void walk_end(struct walk *walk)
{
    walk_end_chunk(walk, START_NODE);
    free(walk->codes);
    free(walk->frames - MOVE_POPS);
    free(walk->packed.items);
    free(walk->stored_calls.items);
    *walk = (struct walk){0};
}
