/* Calls that swap the mask, a blocked SIGSEGV that is sent, and an alternate stack that disarms. */
#include "zoo.h"
#include <poll.h>
#include <sys/epoll.h>

static volatile int count, saw_hup_blocked, stack_flags;

static int is_blocked(int sig)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, sig);
}

static void handler(int sig, siginfo_t *info, void *uc)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    stack_flags = stack.ss_flags;
    saw_hup_blocked = is_blocked(SIGHUP);
    count++;
}

static int wait_with(int how, const sigset_t *mask)
{
    struct epoll_event event;
    switch (how) {
    case 0:
        return ppoll(NULL, 0, NULL, mask);
    case 1:
        return pselect(0, NULL, NULL, NULL, NULL, mask);
    case 2:
        return epoll_pwait(epoll_create1(0), &event, 1, -1, mask);
    default:
        return sigsuspend(mask);
    }
}

int main(void)
{
    static const int signals[] = {SIGUSR1, SIGSEGV};
    sigset_t only_hup, set, pending;
    sigemptyset(&only_hup);
    sigaddset(&only_hup, SIGHUP);
    for (int i = 0; i < 2; i++) {
        int sig = signals[i];
        on_signal(sig, handler, SA_ONSTACK);
        sigemptyset(&set);
        sigaddset(&set, sig);
        sigprocmask(SIG_BLOCK, &set, NULL);
        for (int how = 0; how < 4; how++) {
            count = 0;
            raise(sig);
            CHECK(count == 0 && sigpending(&pending) == 0 && sigismember(&pending, sig));
            CHECK(wait_with(how, &only_hup) == -1 && errno == EINTR && count == 1);
            CHECK(saw_hup_blocked && is_blocked(sig) && !is_blocked(SIGHUP));
        }
        raise(sig);
        CHECK(sigwaitinfo(&set, NULL) == sig && count == 1);
        raise(sig);
        sigprocmask(SIG_UNBLOCK, &set, NULL);
        CHECK(count == 2);
    }

    stack_t stack = {map_pages(16, PROT_READ | PROT_WRITE), (int)(1u << 31), 16 * 4096};
    CHECK(sigaltstack(&stack, NULL) == 0);
    raise(SIGUSR1);
    CHECK(stack_flags == SS_DISABLE && sigaltstack(NULL, &stack) == 0 &&
          stack.ss_size == 16 * 4096);
    puts("masks ok");
    return 0;
}
