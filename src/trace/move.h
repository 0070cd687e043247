/* All that a walk needs to know in order to take an edge, or several in a row. */
#ifndef BOUGH_TRACE_MOVE_H
#define BOUGH_TRACE_MOVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { MOVE_CODES = 7, MOVE_PUSHES = 4, MOVE_POPS = 32 };

/* A frame is twice the number of a return point, plus this if the call's length is unknown. */
enum { FRAME_IS_VAGUE = 1 };

/* Say that the call stack is [a b c], and a move returns from c and from b, and calls d:
 *
 *     first_frame = -1   b's place, counted from the top
 *     popped      = b    what must be there; the returns inside it are taken on trust
 *     pushed      = {d}  stored from that place on, so the stack is [a d], with junk above
 *     last_frame  = -1   the new top
 *
 * A move that returns through no older frame has first_frame = 1 and popped = 0. */
struct move {
    uint32_t pushed[MOVE_PUSHES], popped;
    uint8_t codes[MOVE_CODES], code_size;
    uint32_t instructions;
    uint8_t conditionals;
    int8_t first_frame, last_frame;
};

#define NO_MOVE ((struct move){.first_frame = 1})

/* Has `move` go on with `next`. Returns false, and changes nothing, if one move cannot say that: if
 * it does not fit, or a return does not match the call before it. */
bool move_append(struct move *move, const struct move *next);

/* Whether a stack holds the frame that the move returns through, if any. Without a branch. */
static inline bool move_matches(const struct move *move, const uint32_t *top_frame)
{
    uint64_t popped = move->popped;
    return (top_frame[move->first_frame] ^ popped) * popped == 0;
}

/* For a move that matches. It stores whole words, of which only the first part counts, so that no
 * branch depends on what the move does. */
static inline void move_write(const struct move *move, uint8_t **next_code, uint32_t **top_frame)
{
    uint8_t *codes = *next_code;
    uint32_t *frames = *top_frame + move->first_frame;
    *next_code += move->code_size;
    *top_frame += move->last_frame;
    memcpy(frames, move->pushed, sizeof move->pushed);
    memcpy(codes, (const char *)move + offsetof(struct move, codes), MOVE_CODES + 1);
}

#endif
