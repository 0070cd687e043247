/* A cache of what seven blocks in a row come to. Programs repeat themselves, so most of a ring can
 * be taken seven ids at a time, for about the price of one. It needs AVX2. */
#ifndef BOUGH_RECORD_X86_GROUPS_H
#define BOUGH_RECORD_X86_GROUPS_H

#include "trace/walk.h"

enum {
    GROUP_MOVES = 7,
    GROUP_PUSHES = 3,
    GROUP_BITS = 16,
    MAX_RUN_GROUPS = WALK_RUN / GROUP_MOVES
};

/* One cache line. */
struct group {
    uint32_t ids[GROUP_MOVES + 1]; /* The block before, and then the seven. */
    uint32_t pushed[GROUP_PUSHES]; /* The calls that it leaves open. */
    uint32_t popped;               /* The outermost older frame that it returns through, or 0. */
    uint8_t codes[GROUP_MOVES], code_size;
    uint32_t clocks; /* Instructions above, conditionals below. */
    uint16_t count;
    /* In frames, from the top: where `popped` is and `pushed` go, and the new top. */
    int8_t first_frame, last_frame;
};

bool groups_are_supported(void);

struct group group_begin(const uint32_t *ids);
/* False if a group cannot hold the result. */
bool group_add(struct group *group, const struct move *move);

/* Where each of `count` groups in a row would be. `places` needs GROUP_LOOKAHEAD more entries. */
enum { GROUP_LOOKAHEAD = 16 };
void groups_locate(struct group *table, const uint32_t *ids, size_t count, struct group **places);

/* Makes the moves of up to MAX_RUN_GROUPS groups, and returns how many. It stops at one whose ids
 * are others, whose count is full, or that expects another call stack. */
size_t groups_move(struct group *const *places, const uint32_t *ids, size_t count,
                   struct walk_head *head);

#endif
