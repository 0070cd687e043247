/* Walks whose next step waits for a comparison of the last. Their turns follow a pattern, or are
 * random, or are each of these by phases. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))

enum { STEPS = 40000, CELLS = 256 };

static uint32_t regular[STEPS], noisy[STEPS], mixed[STEPS], cells[CELLS], marks[STEPS];

/* Only the turn decides the comparison, but the compiler cannot know that. */
static inline uint32_t walk(const uint32_t *turns)
{
    uint32_t place = 1;
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < STEPS; i++) {
        uint32_t weight = cells[cells[place % CELLS] * 77 % CELLS];
        place = __builtin_unpredictable(weight < turns[i]) ? place + 3 : place ^ (uint32_t)i;
    }
    return place;
}

KERNEL uint32_t walk_regular(void)
{
    return walk(regular);
}

KERNEL uint32_t walk_noisy(void)
{
    return walk(noisy);
}

KERNEL uint32_t mark(const uint32_t *turns)
{
    uint32_t count = 0;
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < STEPS; i++)
        if (cells[count % CELLS] < turns[i])
            marks[count++] = (uint32_t)i;
    return count;
}

KERNEL uint32_t walk_mixed(void)
{
    return walk(mixed);
}

int main(int argc, char **argv)
{
    uint64_t state = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    for (size_t i = 0; i < STEPS; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        cells[i % CELLS] = (uint32_t)(state >> 40) % CELLS;
        regular[i] = i % 3 ? CELLS : 0;
        noisy[i] = state >> 63 ? CELLS : 0;
        mixed[i] = i < STEPS / 2 ? regular[i] : noisy[i];
    }
    uint32_t digest = mark(regular) + mark(noisy);
    for (size_t i = 0; i < STEPS; i++)
        digest = digest * 31 + marks[i];
    printf("%u %u %u %u\n", walk_regular(), walk_noisy(), walk_mixed(), digest);
    return 0;
}
