/* Loads with known address and value phases. It prints the addresses that they should show. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

enum { PHASE = 20000 };

static volatile long cells[4 * PHASE], sink;

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

/* One address, a stride of 16, none, and another address. Each is missed a fifth of the time or
 * less. */
__attribute__((noinline)) static long at(long index)
{
    return cells[index]; // ADDRESSES
}

static void *walk_addresses(void *unused)
{
    uint32_t state = 1;
    for (long i = 0; i < PHASE; i++)
        at(i % 5 == 0 ? i : 7);
    for (long i = 0; i < PHASE; i++)
        at(i % 10 == 0 ? 1 : 2 * i);
    for (long i = 0; i < PHASE; i++)
        at(next_random(&state) % PHASE);
    for (long i = 0; i < PHASE; i++)
        at(9);
    return unused;
}

/* The value changes just when the first branch does, and the second changes at other times. */
__attribute__((noinline)) static void look(volatile int *mode, long i)
{
    int value = *mode; // VALUES
    if (value == 3)    // COMPANION
        sink = i;
    if ((i + PHASE / 2) / PHASE % 2)
        sink = -i;
}

int main(int argc, char **argv)
{
    static volatile int mode;
    for (long i = 0; i < 4 * PHASE; i++) {
        mode = i / PHASE % 2 ? 3 : -5;
        look(&mode, i);
    }
    walk_addresses(argv);
    pthread_t thread;
    if (argc > 1 && pthread_create(&thread, NULL, walk_addresses, NULL) == 0)
        pthread_join(thread, NULL);
    printf("%p %p\n", (void *)&cells[7], (void *)&cells[9]);
    return 0;
}
