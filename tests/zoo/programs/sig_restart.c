/* Interrupted system calls: SA_RESTART restarts read, its absence gives EINTR; nanosleep and
 * sigsuspend. */
#include "zoo.h"
#include <time.h>

static int channel[2];
static volatile int ticks, feed_at;

static void handler(int sig, siginfo_t *info, void *context)
{
    if (++ticks == feed_at)
        CHECK(write(channel[1], "x", 1) == 1);
}

int main(void)
{
    char c;
    CHECK(pipe(channel) == 0);
    feed_at = 5;
    on_signal(SIGALRM, handler, SA_RESTART);
    alarm_every(5000);
    CHECK(read(channel[0], &c, 1) == 1 && c == 'x' && ticks >= 5);
    puts("read restarted");

    struct timespec left;
    CHECK(nanosleep(&(struct timespec){10, 0}, &left) == -1 && errno == EINTR && left.tv_sec >= 5);
    puts("nanosleep interrupted");

    on_signal(SIGALRM, handler, 0);
    CHECK(read(channel[0], &c, 1) == -1 && errno == EINTR);
    puts("read interrupted");

    sigset_t alarm_only, before, after;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm_only, &before);
    alarm_every(0);
    int seen = ticks;
    raise(SIGALRM);
    CHECK(ticks == seen && sigsuspend(&before) == -1 && errno == EINTR && ticks > seen);
    sigprocmask(SIG_BLOCK, NULL, &after);
    CHECK(sigismember(&after, SIGALRM));
    puts("sigsuspend interrupted");
    return 0;
}
