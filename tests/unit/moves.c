/* Moves that are joined do to a call stack what they would do one by one. */
#include "trace/move.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { DEPTH = 64, FIRST_TOP = 40, ROUNDS = 20000, MOST_STEPS = 9 };

static struct move call_of(uint32_t frame)
{
    return (struct move){.pushed = {frame}, .first_frame = 1, .last_frame = 1};
}

static struct move return_through(uint32_t frame)
{
    return (struct move){.popped = frame, .last_frame = -1};
}

/* Takes a random step on a plain stack, and returns it as a move with one code. */
static struct move take_step(uint32_t *frames, size_t *top, unsigned short *seed)
{
    long choice = nrand48(seed) % 3;
    struct move move = NO_MOVE;
    if (choice == 0)
        move = call_of(frames[++*top] = 2 * (uint32_t)(1 + nrand48(seed) % 1000));
    else if (choice == 1)
        move = return_through(frames[(*top)--]);
    move.codes[0] = (uint8_t)nrand48(seed);
    move.code_size = move.conditionals = 1;
    move.instructions = 3;
    return move;
}

static void joined_moves_agree_with_a_plain_stack(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    size_t longest = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t before[DEPTH], plain[DEPTH], next[DEPTH];
        uint8_t codes[MOST_STEPS], written[MOVE_CODES + 1];
        for (uint32_t i = 0; i < DEPTH; i++)
            before[i] = plain[i] = 2 * (5000 + i);
        struct move joined = NO_MOVE;
        size_t top = FIRST_TOP, count = 0;
        for (size_t wanted = 1 + (size_t)round % MOST_STEPS; count < wanted; count++) {
            size_t next_top = top;
            memcpy(next, plain, sizeof next);
            struct move step = take_step(next, &next_top, seed);
            if (!move_append(&joined, &step))
                break;
            memcpy(plain, next, sizeof next);
            top = next_top;
            codes[count] = step.codes[0];
        }
        longest = count > longest ? count : longest;
        uint32_t *top_frame = before + FIRST_TOP;
        uint8_t *next_code = written;
        assert_true(move_matches(&joined, top_frame));
        move_write(&joined, &next_code, &top_frame);
        assert_int_equal(top_frame - before, top);
        assert_memory_equal(before, plain, (top + 1) * sizeof *plain);
        assert_int_equal(next_code - written, count);
        assert_memory_equal(written, codes, count);
        assert_int_equal(joined.instructions, 3 * count);
    }
    assert_int_equal(longest, MOVE_CODES);
}

static void a_return_must_match(void **state)
{
    (void)state;
    const uint32_t frames[] = {0, 2, 4, 0};
    struct move move = call_of(6), stray = return_through(4);
    assert_false(move_append(&move, &stray));
    assert_true(move_matches(&stray, frames + 2));
    assert_false(move_matches(&stray, frames + 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(joined_moves_agree_with_a_plain_stack),
                                       cmocka_unit_test(a_return_must_match)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
