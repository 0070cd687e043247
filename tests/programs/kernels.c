/* Usage: kernels NAME. Small loops whose cost is known, each in a function of that name. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline)) uint64_t
#define HIDE(value) __asm__ volatile("" : "+r"(value))

enum { COUNT = 200000 };
static uint32_t words[COUNT];
static uint8_t kept[COUNT];

KERNEL filter(void)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT; i++) {
        if (words[i] & 64) { /* cheap sides */
            kept[count++] = (uint8_t)words[i];
            HIDE(count);
        }
    }
    return count;
}

KERNEL branchless_filter(void)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT; i++) {
        kept[count] = (uint8_t)words[i];
        count += words[i] >> 6 & 1;
    }
    return count;
}

KERNEL guarded_divisions(void)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT; i++)
        if ((words[i] & 255) < 24) /* dear side */
            sum += (sum * sum + i) / (words[i] | 1) % (words[i] >> 7 | 1);
    return sum;
}

KERNEL multiplications(void)
{
    uint64_t product = 1;
    for (size_t i = 0; i < COUNT; i++)
        product *= product + 3; /* a chain */
    return product;
}

KERNEL selects(void)
{
    uint64_t product = 1, sum = 0;
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t cube = (product + i) * (product + i) * (product + i);
        __asm__("cmp $2, %1; cmove %2, %0" : "+r"(product) : "r"(cube), "r"(i) : "cc"); /* never */
    }
    for (size_t i = 0; i < COUNT; i++)
        __asm__("test $64, %1; cmove %2, %0" : "+r"(sum) : "r"(words[i]), "r"(i) : "cc"); /* half */
    return product + sum;
}

KERNEL shared(uint64_t way)
{
    if (way) { /* its caller decides */
        HIDE(way);
        return way + 1;
    }
    return 0;
}

#define CALLER(name, way)                                                                          \
    KERNEL name(void)                                                                              \
    {                                                                                              \
        uint64_t hidden = way;                                                                     \
        HIDE(hidden);                                                                              \
        return shared(hidden) + __LINE__;                                                          \
    }
CALLER(always, 1)
CALLER(never, 0)

KERNEL callers(void)
{
    static uint64_t (*const ways[])(void) = {always, always, always, never};
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT; i++)
        sum += ways[words[i] >> 9 & 3]();
    return sum;
}

KERNEL allocations(void)
{
    static void *blocks[512];
    for (size_t i = 0; i < COUNT; i++) {
        free(blocks[words[i] % 512]);
        blocks[words[i] % 512] = malloc(words[i] >> 23); /* allocates */
    }
    return blocks[0] != NULL;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        uint64_t (*run)(void);
    } kernels[] = {{"filter", filter},
                   {"branchless_filter", branchless_filter},
                   {"guarded_divisions", guarded_divisions},
                   {"multiplications", multiplications},
                   {"selects", selects},
                   {"callers", callers},
                   {"allocations", allocations}};
    uint64_t state = 1;
    for (size_t i = 0; i < COUNT; i++)
        words[i] = (uint32_t)((state = state * 6364136223846793005u + 1442695040888963407u) >> 32);
    for (int word = 1; word < count; word++)
        for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
            if (strcmp(arguments[word], kernels[i].name) == 0)
                printf("%llu\n", (unsigned long long)kernels[i].run());
}
