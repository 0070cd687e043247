/* A cache of what seven blocks in a row come to. Programs repeat themselves, so most of a ring can
 * be taken seven ids at a time, for about the price of one and a half. */
#ifndef BOUGH_RECORD_GROUPS_H
#define BOUGH_RECORD_GROUPS_H

#include "trace/walk.h"

enum { GROUP_MOVES = 7, GROUP_PUSHES = 3, GROUP_BITS = 16 };

/* The block before, and then the seven. */
union group_key {
    uint32_t ids[GROUP_MOVES + 1];
    uint64_t words[4];
};

/* One cache line. */
struct group {
    union group_key key;
    uint32_t pushed[GROUP_PUSHES]; /* The calls that it leaves open. */
    uint32_t popped;               /* The outermost older frame that it returns through. */
    uint8_t codes[GROUP_MOVES], code_size;
    uint32_t count;
    uint16_t instructions;
    uint8_t conditionals;
    uint8_t pushes : 4, pops : 4;
};

/* Adds a move to a group that began as zeros. False if a group cannot hold the result. */
static inline bool group_add(struct group *group, const struct move *move)
{
    if (move->code_size > 1 || (move->stack_change > 0 && group->pushes == GROUP_PUSHES))
        return false;
    group->codes[group->code_size] = (uint8_t)move->code;
    group->code_size += move->code_size;
    group->instructions += move->instructions;
    group->conditionals += move->conditionals;
    if (move->stack_change > 0) {
        group->pushed[group->pushes++] = move->frame;
    } else if (move->stack_change < 0 && group->pushes > 0) {
        return group->pushed[--group->pushes] == move->frame;
    } else if (move->stack_change < 0) {
        group->popped = move->frame;
        group->pops++;
    }
    return true;
}

static inline union group_key group_key_at(const uint32_t *ids)
{
    union group_key key;
    memcpy(&key, ids, sizeof key);
    return key;
}

static inline uint32_t group_index(const uint32_t *ids)
{
    union group_key key = group_key_at(ids);
    return (key.words[0] * 0x9e3779b97f4a7c15 + key.words[1] * 0xc2b2ae3d27d4eb4f +
            key.words[2] * 0xd6e8feb86659fd93 + key.words[3] * 0xa0761d6478bd642f) >>
           (64 - GROUP_BITS);
}

/* Makes all seven moves, unless the ids are others or the call stack is not as the group expects.
 */
static inline bool group_move(struct group *group, const uint32_t *ids, struct walk_head *head)
{
    union group_key key = group_key_at(ids);
    uint32_t *base = head->top_frame - group->pops;
    uint64_t difference = (uint64_t)(base[1] ^ group->popped) * group->pops;
    for (size_t i = 0; i < COUNT_OF(key.words); i++)
        difference |= key.words[i] ^ group->key.words[i];
    if (__builtin_expect(difference != 0, 0))
        return false;
    uint8_t *next_code = head->next_code;
    head->next_code += group->code_size;
    head->top_frame = base + group->pushes;
    head->conditionals += group->conditionals;
    head->instructions += group->instructions;
    /* Whole words, of which only the first part counts. */
    memcpy(next_code, (const char *)group + offsetof(struct group, codes), sizeof(uint64_t));
    memcpy(base + 1, (const char *)group + offsetof(struct group, pushed), 4 * sizeof *base);
    group->count++;
    return true;
}

#endif
