/* A long run whose misses are in a few short stretches, which evenly spread windows would pass by.
 */
#include <stdint.h>

#define KERNEL __attribute__((noinline)) void
#define BRANCH_ON(condition)                                                                       \
    if (condition)                                                                                 \
    __asm__ volatile("nop")

static uint64_t state = 1;

static uint64_t draw(void)
{
    return (state = state * 6364136223846793005u + 1442695040888963407u) >> 40;
}

KERNEL steady(void)
{
    for (int i = 0; i < 200000; i++)
        BRANCH_ON(draw() % 256 == 0);
}

KERNEL bursts(uint64_t mask)
{
    for (int i = 0; i < 100000; i++)
        BRANCH_ON(draw() & mask);
}

KERNEL once(void)
{
    for (int i = 0; i < 60000; i++)
        BRANCH_ON(draw() & 1);
}

KERNEL most(void)
{
    for (int round = 0; round < 150; round++) {
        steady();
        bursts(round % 37 == 20);
        if (round == 99)
            once();
    }
}

int main(void)
{
    for (int round = 0; round < 10; round++)
        bursts(1);
    most();
}
