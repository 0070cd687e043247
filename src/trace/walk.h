/* One thread's walk through the encoder's graph, cut into chunks as it goes. */
#ifndef BOUGH_TRACE_WALK_H
#define BOUGH_TRACE_WALK_H

#include "trace/encoder.h"

#include <string.h>

/* At most this many moves may pass between two calls of walk_checkpoint. */
enum { WALK_RUN = 2048 };
/* Unused frames at both ends of the stack, and codes at the end, so that whole words can be moved.
 */
enum { WALK_SLACK = 8 };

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
};

void walk_begin(struct walk *walk, struct encoder *encoder, uint32_t thread);
/* Makes room for another run of moves. The walk now stands at `node`. */
void walk_checkpoint(struct walk *walk, uint32_t node);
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

/* For a return that does not match the top frame: the frame that it should pop. */
uint32_t *walk_unwind(const struct walk *walk, uint32_t *top_frame, uint32_t frame);

/* Branch-free but for a return that skips frames. Frames are multiples of 8, so the change of the
 * stack, as a mask, lets a difference between two frames through only for a return:
 *
 *     move      change   as a mask    (top ^ frame) & mask    then
 *     call        +4     0x00000004   0                       the frame just written is the top
 *     other        0     0x00000000   0                       it is written, but above the top
 *     return      -4     0xfffffffc   top ^ frame             unwind unless that is 0, and pop
 */
static inline void walk_move(const struct walk *walk, struct walk_head *head,
                             const struct move *move)
{
    memcpy(head->next_code, &move->code, sizeof move->code);
    head->next_code += move->code_size;
    head->conditionals += move->conditionals;
    head->instructions += move->instructions;
    if (__builtin_expect(((*head->top_frame ^ move->frame) & (uint32_t)move->stack_change) != 0, 0))
        head->top_frame = walk_unwind(walk, head->top_frame, move->frame);
    head->top_frame[1] = move->frame;
    head->top_frame = (uint32_t *)((char *)head->top_frame + move->stack_change);
}

#endif
