/* One instruction stream run through a jump table, computed goto and function pointers. */
#include "zoo.h"

enum { LENGTH = 500000 };
#define OPS(X)                                                                                     \
    X(0, x + 7)                                                                                    \
    X(1, x * 33) X(2, x ^ x >> 5) X(3, ~x) X(4, x << 3 | x >> 29) X(5, x - 1234) X(6, x + x / 3)
static unsigned char code[LENGTH + 1];

NOINLINE static uint32_t by_switch(uint32_t x)
{
    for (const unsigned char *pc = code;;)
        switch (*pc++) {
#define CASE(n, value)                                                                             \
    case n:                                                                                        \
        x = value;                                                                                 \
        break;
            OPS(CASE)
        default:
            return x;
        }
}

NOINLINE static uint32_t by_goto(uint32_t x)
{
#define ADDRESS(n, value) &&op##n,
#define LABEL(n, value)                                                                            \
    op##n : x = value;                                                                             \
    goto *labels[*pc++];
    static const void *labels[] = {OPS(ADDRESS) && done};
    const unsigned char *pc = code;
    goto *labels[*pc++];
    OPS(LABEL)
done:
    return x;
}

#define FUNCTION(n, value)                                                                         \
    static uint32_t function##n(uint32_t x)                                                        \
    {                                                                                              \
        return value;                                                                              \
    }
#define POINTER(n, value) function##n,
OPS(FUNCTION)
static uint32_t (*const functions[])(uint32_t) = {OPS(POINTER)};

int main(void)
{
    uint32_t seed = 1, x = 1;
    for (int i = 0; i < LENGTH; i++) {
        seed = seed * 1664525 + 1013904223;
        code[i] = (seed >> 16) % 7;
        x = functions[code[i]](x);
    }
    code[LENGTH] = 7;
    CHECK(by_switch(1) == x && by_goto(1) == x);
    printf("result %u\n", x);
    return 0;
}
