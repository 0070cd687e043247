/* Random branches that guard loads and stores. What a guard excludes would fault: it lies in a page
 * that may not be touched, or is a division by zero. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define KERNEL __attribute__((noinline))

enum { COUNT = 20000, PAGE = 4096, WORDS = PAGE / sizeof(int) };

static uint32_t keys[COUNT], kept[COUNT];
static volatile int device;

KERNEL size_t filter(void)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT; i++)
        if (keys[i] & 16)
            kept[count++] = keys[i];
    return count;
}

KERNEL long load_in_bounds(const int *page)
{
    long sum = 0;
    for (size_t i = 0; i < COUNT; i++)
        if (keys[i] % (2 * WORDS) < WORDS)
            sum += page[keys[i] % (2 * WORDS)];
    return sum;
}

KERNEL void store_in_bounds(int *page)
{
    for (size_t i = 0; i < COUNT; i++)
        if (keys[i] % (2 * WORDS) < WORDS)
            page[keys[i] % (2 * WORDS)] += (int)i;
}

KERNEL void both_conditions(int *page)
{
    for (size_t i = 0; i < COUNT; i++)
        if (keys[i] % (2 * WORDS) < WORDS && page[keys[i] % (2 * WORDS)] & 4)
            kept[i] = (uint32_t)i;
}

KERNEL void either_side(int *page)
{
    for (size_t i = 0; i < COUNT; i++) {
        if (keys[i] & 64)
            page[keys[i] % WORDS] ^= (int)i;
        else
            kept[i] += 3;
    }
}

KERNEL uint32_t refill(size_t i)
{
    device = 0;
    return keys[i] >> 9;
}

/* The compiler tests the bit once after a refill and once without, and both share their sides. */
KERNEL void shared_sides(void)
{
    static struct {
        uint32_t bits, count;
    } stream;
    for (size_t i = 0; i < COUNT; i++) {
        int bit;
        if (stream.count ? (stream.count--, stream.bits & 1)
                         : (stream.count = 15, (stream.bits = refill(i)) & 1))
            stream.bits >>= 1, bit = 1;
        else
            stream.bits >>= 1, bit = 0;
        kept[i] = bit ? ~kept[i] : kept[i] + keys[i];
    }
}

KERNEL long must_branch(void)
{
    long sum = 0;
    for (size_t i = 0; i < COUNT; i++) {
        if (keys[i] & 3 << 7)
            sum += (long)(i / (keys[i] & 3 << 7));
        if (keys[i] & 32)
            device = 1;
    }
    return sum;
}

int main(int argc, char **argv)
{
    uint64_t state = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    for (size_t i = 0; i < COUNT; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        keys[i] = (uint32_t)(state >> 32);
    }
    int *page =
        mmap(NULL, (size_t)2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED || mprotect(page + WORDS, PAGE, PROT_NONE) != 0)
        return 1;
    size_t count = filter();
    store_in_bounds(page);
    both_conditions(page);
    either_side(page);
    shared_sides();
    uint64_t digest = 0;
    for (size_t i = 0; i < COUNT; i++)
        digest = digest * 31 + kept[i];
    printf("%zu %ld %ld %llu\n", count, load_in_bounds(page), must_branch(),
           (unsigned long long)digest);
    return 0;
}
