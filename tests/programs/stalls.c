/* Loops that wait for memory or for the front end, each in a function of its own. */
#include <stdint.h>

#define KERNEL __attribute__((noinline)) uint64_t
#define HIDE(value) __asm__ volatile("" : "+r"(value))

enum { COUNT = 50000, LINE_WORDS = 8, LINES = 1 << 19, AHEAD = 16 };
static _Alignas(64) uint64_t lines[LINES][LINE_WORDS];

static uint64_t line_for(uint64_t turn)
{
    return (turn * 0x9e3779b97f4a7c15 ^ turn * turn << 40) >> 45;
}

KERNEL read_halves(void)
{
    uint64_t sum = 0, cell;
    for (int i = 0; i < COUNT; i++)
        __asm__ volatile("movl %k2, %1; movl %1, %%eax; add %%rax, %0"
                         : "+r"(sum), "=m"(cell)
                         : "r"(i)
                         : "rax");
    return sum;
}

KERNEL read_whole(void)
{
    uint64_t sum = 0, cell = 0;
    for (int i = 0; i < COUNT; i++)
        __asm__ volatile("movl %k2, %1; movq %1, %%rax; add %%rax, %0"
                         : "+r"(sum), "+m"(cell)
                         : "r"(i)
                         : "rax");
    return sum;
}

/* Each load waits for the last, whose word is 0. The prefetch either runs ahead, or waits too. */
static inline uint64_t look_up(uint64_t first, int prefetches, uint64_t lead)
{
    uint64_t word = 0;
    for (uint64_t i = first; i < first + COUNT; i++) {
        if (prefetches)
            __builtin_prefetch(&lines[line_for(i + lead)][lead ? 0 : word]);
        word = *(volatile uint64_t *)&lines[line_for(i)][word];
    }
    return word;
}

KERNEL unprefetched(void)
{
    return look_up(0, 0, 0);
}

KERNEL prefetched_early(void)
{
    return look_up(COUNT, 1, AHEAD);
}

KERNEL prefetched_late(void)
{
    return look_up(3 * (uint64_t)COUNT, 1, 0);
}

/* A prefetch may name any address. */
KERNEL prefetch_nowhere(void)
{
    for (uint64_t i = 0; i < 256; i++)
        __asm__ volatile("prefetcht0 (%0); prefetchw -8(%0)" : : "r"(i << 56 | (i & 1) * ~0ul));
    return 0;
}

KERNEL jump_about(void)
{
    for (int i = 0; i < COUNT; i++)
        __asm__ volatile(".rept 16; lea 1(%%rdx), %%rax; jmp 1f; nop; 1:\n.endr" ::: "rax");
    return 0;
}

int main(void)
{
    read_halves();
    read_whole();
    return (int)(unprefetched() + prefetched_early() + prefetched_late() + prefetch_nowhere() +
                 jump_about());
}
