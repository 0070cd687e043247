/* siglongjmp out of fault and timer handlers many times, so sigreturn never runs. */
#include "zoo.h"
#include <setjmp.h>

static sigjmp_buf top;
static volatile int faults, timeouts;

static void handler(int sig, siginfo_t *info, void *context)
{
    siglongjmp(top, sig);
}
NOINLINE static long fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

int main(void)
{
    volatile unsigned char *forbidden = map_pages(1, PROT_NONE);
    on_signal(SIGSEGV, handler, 0);
    on_signal(SIGALRM, handler, 0);
    for (volatile int i = 0; i < 3100; i++)
        switch (sigsetjmp(top, 1)) {
        case SIGSEGV:
            faults++;
            break;
        case SIGALRM:
            timeouts++;
            break;
        default:
            if (i % 31)
                *forbidden = 1;
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 500}}, NULL);
            for (;;)
                CHECK(fib(15) == 610);
        }
    CHECK(faults == 3000 && timeouts == 100);
    printf("%d faults, %d timeouts\n", faults, timeouts);
    return 0;
}
