#include "record/x86/groups.h"

#include "engine/protocol.h"

#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2")))

/* A run's conditionals fit in these bits, and its instructions in the rest. */
enum { CONDITIONAL_BITS = 14 };

_Static_assert(WALK_RUN *MAX_BLOCK_BRANCHES < 1 << CONDITIONAL_BITS, "a run's conditionals fit");
_Static_assert(WALK_RUN *MAX_BLOCK_INSTRUCTIONS < 1 << (32 - CONDITIONAL_BITS),
               "a run's instructions fit");
_Static_assert(sizeof(struct group) == 64 && offsetof(struct group, pushed) == sizeof(__m256i),
               "a group is a cache line, whose ids are one vector and whose frames are aligned");
_Static_assert(offsetof(struct group, code_size) ==
                   offsetof(struct group, codes) + sizeof(uint64_t) - 1,
               "the codes and their size are one word");
_Static_assert((int)WALK_SLACK > (int)GROUP_MOVES, "whole words may be stored past the walk's end");

bool groups_are_supported(void)
{
    return __builtin_cpu_supports("avx2");
}

struct group group_begin(const uint32_t *ids)
{
    struct group group = {.first_frame = 1};
    memcpy(group.ids, ids, sizeof group.ids);
    return group;
}

bool group_add(struct group *group, const struct move *move)
{
    int pushes = group->last_frame - group->first_frame + 1;
    if (move->code_size > 1 || (move->stack_change > 0 && pushes == GROUP_PUSHES))
        return false;
    group->codes[group->code_size] = (uint8_t)move->code;
    group->code_size += move->code_size;
    group->clocks += move->instructions << CONDITIONAL_BITS | move->conditionals;
    if (move->stack_change > 0) {
        group->pushed[pushes] = move->frame;
        group->last_frame++;
    } else if (move->stack_change < 0) {
        group->last_frame--;
        if (pushes > 0)
            return group->pushed[pushes - 1] == move->frame;
        group->popped = move->frame;
        group->first_frame--;
    }
    return true;
}

static inline uint64_t word_at(const uint32_t *ids)
{
    uint64_t word;
    memcpy(&word, ids, sizeof word);
    return word;
}

WITH_AVX2 void groups_locate(struct group *table, const uint32_t *ids, size_t count,
                             struct group **places)
{
    for (struct group **end = places + count; places < end; ids += GROUP_MOVES) {
        __builtin_prefetch(ids + WALK_RUN); /* The next run's are still in another core's cache. */
        uint64_t hash = _mm_crc32_u64(_mm_crc32_u64(0, word_at(ids)), word_at(ids + 2));
        hash = _mm_crc32_u64(_mm_crc32_u64(hash, word_at(ids + 4)), word_at(ids + 6));
        *places++ = &table[hash % (1 << GROUP_BITS)];
    }
    for (size_t i = 0; i < GROUP_LOOKAHEAD; i++)
        places[i] = table;
}

WITH_AVX2 static inline bool holds(const struct group *group, const uint32_t *ids)
{
    __m256i difference = _mm256_xor_si256(_mm256_loadu_si256((const __m256i *)ids),
                                          _mm256_load_si256((const __m256i *)group));
    return _mm256_testz_si256(difference, difference);
}

/* Say that the call stack is [a b c], and a group returns from c and from b, calls d, and has
 * four conditionals:
 *
 *     first_frame = -1   b's place, counted from the top
 *     popped      = b    what must be there; the returns inside it are taken on trust
 *     pushed      = {d}  stored from that place on, so the stack is [a d], with junk above
 *     last_frame  = -1   the new top
 *
 * A group that returns through no older frame has first_frame = 1 and popped = 0, and the product
 * below is then 0 whatever is on the stack. All seven codes are stored too, and the walk moves on
 * by code_size, the top byte of the same word. So no branch depends on what the group did. */
WITH_AVX2 size_t groups_move(struct group *const *places, const uint32_t *ids, size_t count,
                             struct walk_head *head)
{
    uint8_t *next_code = head->next_code;
    uint32_t *top = head->top_frame, clocks = 0;
    size_t done = 0;
    for (; done < count; done++, ids += GROUP_MOVES) {
        struct group *group = places[done];
        __builtin_prefetch(places[done + GROUP_LOOKAHEAD]);
        uint32_t *frames = top + group->first_frame;
        uint64_t popped = group->popped;
        uint16_t uses = group->count + 1;
        if (!holds(group, ids) || (*frames ^ popped) * popped != 0 || uses == 0)
            break;
        /* Whole words, of which only the first part counts. */
        __m128i pushed = _mm_load_si128((const __m128i *)group->pushed);
        uint64_t codes;
        memcpy(&codes, (const char *)group + offsetof(struct group, codes), sizeof codes);
        top += group->last_frame;
        clocks += group->clocks;
        group->count = uses;
        _mm_storeu_si128((__m128i *)frames, pushed);
        memcpy(next_code, &codes, sizeof codes);
        next_code += codes >> 8 * GROUP_MOVES;
    }
    *head =
        (struct walk_head){next_code, top, head->conditionals + clocks % (1 << CONDITIONAL_BITS),
                           head->instructions + (clocks >> CONDITIONAL_BITS)};
    return done;
}
