/* One thread's walk through the encoder's graph, cut into chunks as it goes. */
#ifndef BOUGH_TRACE_WALK_H
#define BOUGH_TRACE_WALK_H

#include "trace/encoder.h"

/* At most this many moves may pass between two calls of walk_checkpoint. */
enum { WALK_RUN = 1024 };

/* What each move changes. A hot loop keeps a copy in registers and stores it back. */
struct walk_head {
    uint8_t *next_code;
    uint32_t *top_frame;
    uint64_t conditionals, instructions;
};

struct walk {
    struct walk_head head;
    struct encoder *encoder;
    uint32_t thread;
    uint8_t *codes;
    size_t code_capacity;
    uint32_t *frames;

    /* How things stood when the chunk began. */
    uint32_t first_node;
    uint64_t conditionals_before, instructions_before;
    byte_array stored_calls;
    byte_array packed; /* Its codes, once walk_pack has made them. */
};

void walk_begin(struct walk *walk, struct encoder *encoder, uint32_t thread);
/* Makes room for another run of moves. The walk now stands at `node`. */
void walk_checkpoint(struct walk *walk, uint32_t node);
/* The same in parts, of which these two leave the encoder alone, so that threads can do them at
 * once. The first returns whether the chunk is full; then the second may be called, and
 * walk_end_chunk must be. */
bool walk_make_room(struct walk *walk);
void walk_pack(struct walk *walk, ZSTD_CCtx *compressor);
/* Takes one passage, and makes a checkpoint. */
void walk_take(struct walk *walk, const struct passage *passage);
/* Writes out the chunk so far, however short. */
void walk_end_chunk(struct walk *walk, uint32_t node);
/* For a gap, after which no earlier call is known to be open. */
static inline void walk_forget_calls(struct walk *walk)
{
    walk->head.top_frame = walk->frames;
}
void walk_end(struct walk *walk);

void walk_move(struct walk *walk, const struct move *move);

#endif
