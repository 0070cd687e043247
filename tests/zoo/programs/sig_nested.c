/* Nested handlers, sa_mask, SA_NODEFER, SA_RESETHAND, queued real-time signals, and sigaction
 * read-back. */
#include "zoo.h"

static char events[64];
static volatile int length, depth;

NOINLINE static void note(char c)
{
    events[length++] = c;
}
static void outer(int sig, siginfo_t *info, void *uc)
{
    note('(');
    raise(SIGHUP);
    raise(SIGUSR2);
    note(')');
}
static void deferred(int sig, siginfo_t *info, void *uc)
{
    note('h');
}
static void queued(int sig, siginfo_t *info, void *uc)
{
    note('0' + info->si_value.sival_int);
}
static void recursive(int sig, siginfo_t *info, void *uc)
{
    note('[');
    if (++depth < 4)
        raise(sig);
    note(']');
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = outer, .sa_flags = SA_SIGINFO}, back;
    sigaddset(&action.sa_mask, SIGHUP);
    sigaction(SIGUSR1, &action, NULL);
    on_signal(SIGUSR2, recursive, SA_NODEFER);
    on_signal(SIGHUP, deferred, SA_RESETHAND);
    raise(SIGUSR1);
    CHECK(sigaction(SIGHUP, NULL, &back) == 0 && back.sa_handler == SIG_DFL);
    CHECK(sigaction(SIGUSR1, NULL, &back) == 0 && back.sa_sigaction == outer);
    CHECK(sigismember(&back.sa_mask, SIGHUP) && !sigismember(&back.sa_mask, SIGUSR2));
    CHECK(!(back.sa_flags & (SA_ONSTACK | SA_RESTART | SA_NODEFER)));

    sigset_t realtime;
    sigemptyset(&realtime);
    sigaddset(&realtime, SIGRTMIN);
    on_signal(SIGRTMIN, queued, 0);
    sigprocmask(SIG_BLOCK, &realtime, NULL);
    for (int i = 1; i <= 5; i++)
        CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = i}) == 0);
    note('|');
    sigprocmask(SIG_UNBLOCK, &realtime, NULL);
    CHECK(!strcmp(events, "([[[[]]]])h|12345"));
    puts(events);
    return 0;
}
