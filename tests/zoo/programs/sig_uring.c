/* io_uring_enter waits under a mask of its own, as ppoll does. */
#include "zoo.h"
#include <linux/io_uring.h>

static volatile int handled;

static void on_alarm(int sig, siginfo_t *info, void *uc)
{
    handled++;
}

static void wait_for_alarm(int ring, unsigned flags, void *argument, size_t size)
{
    handled = 0;
    ualarm(20000, 0);
    long result =
        syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS | flags, argument, size);
    CHECK(result == -1 && errno == EINTR && handled == 1);
    sigset_t now;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &now) == 0 && sigismember(&now, SIGALRM));
}

int main(void)
{
    struct io_uring_params parameters = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 4, &parameters);
    if (ring < 0 || !(parameters.features & IORING_FEAT_EXT_ARG))
        return SKIP;
    sigset_t set, none;
    sigemptyset(&none);
    sigemptyset(&set);
    sigaddset(&set, SIGALRM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    on_signal(SIGALRM, on_alarm, 0);
    wait_for_alarm(ring, 0, &none, 8);
    struct io_uring_getevents_arg argument = {.sigmask = (uintptr_t)&none, .sigmask_sz = 8};
    wait_for_alarm(ring, IORING_ENTER_EXT_ARG, &argument, sizeof argument);
    puts("woken");
    return 0;
}
