/* One thread swaps a signal between two handlers and ignoring while another keeps raising it. */
#include "zoo.h"

#include <pthread.h>

enum { RAISES = 20000 };

static _Atomic int raised;

/* Each handler must run under its own action's mask. */
static void expect_blocked(int is_blocked)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    CHECK(sigismember(&mask, SIGUSR1) == is_blocked);
}

static void deferring(int sig, siginfo_t *info, void *uc)
{
    expect_blocked(1);
}

static void nesting(int sig, siginfo_t *info, void *uc)
{
    expect_blocked(0);
}

static void *keep_raising(void *unused)
{
    for (; raised < RAISES; raised++)
        raise(SIGUSR1);
    return unused;
}

int main(void)
{
    pthread_t thread;
    signal(SIGUSR1, SIG_IGN);
    CHECK(pthread_create(&thread, NULL, keep_raising, NULL) == 0);
    while (raised < RAISES) {
        on_signal(SIGUSR1, deferring, 0);
        on_signal(SIGUSR1, nesting, SA_NODEFER);
        signal(SIGUSR1, SIG_IGN);
    }
    pthread_join(thread, NULL);
    puts("survived");
    return 0;
}
