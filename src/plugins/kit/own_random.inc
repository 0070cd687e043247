/* Linked into each plug-in, as C. It gives the C library's random numbers from a state of the
 * plug-in's own, so that results do not depend on what other threads have drawn. */
#define _DEFAULT_SOURCE 1
#include <stdint.h>
#include <stdlib.h>

static struct random_data generator;
static int32_t words[32];

void srandom(unsigned seed)
{
    generator.state = NULL;
    initstate_r(seed, (char *)words, sizeof words, &generator);
}

long random(void)
{
    int32_t value;
    if (!generator.state)
        srandom(1);
    random_r(&generator, &value);
    return value;
}

void srand(unsigned seed)
{
    srandom(seed);
}

int rand(void)
{
    return (int)random();
}
