/* One function for each transformation of --optimize. The arguments are a seed and a count. */
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static unsigned long state, sum;
static volatile unsigned sink;

static unsigned toss(void)
{
    state = state * 6364136223846793005 + 1;
    return (unsigned)(state >> 40);
}

NOINLINE static void note(unsigned value)
{
    sum = sum * 31 + value;
}

/* Read twice, so that the compiler cannot know that the branches agree. */
static volatile unsigned coin;

NOINLINE void follower(void)
{
    if (coin & 1) /* leads */
        note(1);
    if (coin & 2)
        note(2);
    if (coin & 1) /* follows */
        note(3);
}

NOINLINE void chooser(void)
{
    switch (coin % 4) {
    case 0:
        note(4);
        break;
    case 1:
        sink = 5;
        break;
    case 2:
        sum += sink;
        break;
    default:
        sum ^= 6;
    }
    if (coin % 4 < 2)
        note(7);
}

/* Too costly for clang to inline, but not for bough. */
#define TEN(statement)                                                                             \
    statement statement statement statement statement statement statement statement statement      \
        statement

void callee(void)
{
    TEN(sum += sink; sum ^= sink; sum -= sink; sum ^= sink;)
    if (coin & 4)
        note(8);
}

NOINLINE void caller(void)
{
    if (coin & 4)
        note(9);
    callee();
}

NOINLINE void phased(unsigned count)
{
#pragma nounroll
    for (unsigned i = 0; i < count; i++) {
        sink = i;
        if (sink < count / 2)
            note(10);
        else
            sum++;
    }
}

NOINLINE unsigned random_choice(unsigned a, unsigned b)
{
    if (coin & 8)
        a = (a * b + 3) ^ (a >> 3) ^ (b << 2);
    else
        b = (b * 7 - a) ^ (b >> 5) ^ (a << 1);
    return a - b;
}

int main(int argc, char **argv)
{
    state = argc > 2 ? strtoul(argv[1], NULL, 10) : 1;
    unsigned count = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 4000;
    for (unsigned i = 0; i < count; i++) {
        coin = toss();
        follower();
        chooser();
        caller();
        sum += random_choice(i, (unsigned)sum);
    }
    phased(count);
    printf("%lu\n", sum);
    return 0;
}
