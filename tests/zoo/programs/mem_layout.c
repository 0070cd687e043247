/* A program that leaves no room in the low addresses. */
#include "zoo.h"

static volatile double large[300000000];

int main(void)
{
    large[299999999] = 1;
    for (int i = 0; i < 32; i++)
        CHECK(sbrk(64 << 20) != (void *)-1);
    /* Whatever is left below 8 GiB. */
    int taken = 0;
    for (uintptr_t at = 1 << 20; at < 8ul << 30; at += 1 << 20)
        taken += mmap((void *)at, 1 << 20, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == (void *)at;
    CHECK(taken > 3000);
    printf("%g\n", large[299999999]);
    return 0;
}
