/* Branches that are easy to misjudge; the comment on each line is the answer. */
#include <stdint.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

enum { ROUNDS = 100000 };

static volatile unsigned sink, other_sink;
static uint32_t numbers[ROUNDS / 5];

static inline uint32_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 33);
}

NOINLINE static void steady_odds(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        if (next_random() % 4 != 0) // expect: random
            sink = 1;
        if (next_random() % 500 == 0) // expect: biased
            other_sink = 1;
    }
}

NOINLINE static void noisy_phases(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        volatile unsigned percent = 10 + 80 * (i / 5000 % 2);
        if (next_random() % 100 < percent) // expect: phased
            sink = 1;
    }
}

NOINLINE static void uneven_trips(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        volatile unsigned left = 1 + next_random() % 12;
        while (left-- > 0) { // expect: loop-exit
        }
    }
}

NOINLINE static void two_leaders(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        volatile uint32_t a = next_random() >> 9 & 1, b = next_random() >> 9 & 1;
        if (a) // expect: random
            sink = 1;
        if (b) // expect: random
            other_sink = 1;
        if (a != b) // expect: correlated
            sink = 2;
    }
}

NOINLINE static void seldom_run(void)
{
    for (volatile int i = 0; i < 20; i++)
        if (next_random() >> 9 & 1) // expect: cold
            sink = 1;
}

static int compare(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

int main(void)
{
    steady_odds();
    noisy_phases();
    uneven_trips();
    two_leaders();
    seldom_run();
    for (int i = 0; i < ROUNDS / 5; i++)
        numbers[i] = next_random();
    qsort(numbers, ROUNDS / 5, sizeof *numbers, compare); // the caller
    return 0;
}
