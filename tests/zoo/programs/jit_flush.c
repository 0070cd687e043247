/* More generated code than a code cache holds, while other threads run and take signals. */
#include "zoo.h"
#include <pthread.h>

enum { JUMPS = 700000 };
static volatile int done;

NOINLINE static unsigned collatz(unsigned n)
{
    return n == 1 ? 0 : 1 + collatz(n % 2 ? 3 * n + 1 : n / 2);
}

static void *spin(void *unused)
{
    while (!done)
        CHECK(collatz(27) == 111);
    return NULL;
}

static void on_tick(int sig, siginfo_t *info, void *context)
{
    CHECK(collatz(7) == 16);
}

int main(void)
{
    unsigned char *code = map_pages(JUMPS * 4 / 4096 + 2, PROT_READ | PROT_WRITE), *at = code;
    *at++ = 0x31; /* xor eax, eax */
    *at++ = 0xc0;
    for (int i = 0; i < JUMPS; i++, at += 4)
        memcpy(at, (unsigned char[]){0xff, 0xc0, 0xeb, 0x00}, 4); /* inc eax; jmp next */
    *at = 0xc3;
    CHECK(mprotect(code, at + 1 - code, PROT_READ | PROT_EXEC) == 0);

    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, spin, NULL) == 0);
    on_signal(SIGALRM, on_tick, SA_RESTART);
    alarm_every(5000);
    printf("%d\n", ((int (*)(void))code)());
    done = 1;
    CHECK(pthread_join(thread, NULL) == 0);
    return 0;
}
