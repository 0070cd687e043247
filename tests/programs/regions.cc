// regions MODE [SETUP]: runs `region` in several ways, after SETUP rounds of work outside it.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <pthread.h>
#include <sys/time.h>
#include <unistd.h>

#define NOINLINE extern "C" __attribute__((noinline))

enum way { RETURNS, TAIL_CALLS, RECURSES, JUMPS, THROWS, RAISES, IS_JUMPED_OUT_OF };

static __thread volatile long sink;
static __thread sigjmp_buf back;

// One of its branches is taken for a third of the rounds.
NOINLINE void thirds(long rounds)
{
    for (long i = 0; i < rounds; i++)
        if (i % 3 == 0)
            sink = sink + 1;
}

NOINLINE void outside(long rounds)
{
    while (rounds-- > 0)
        sink = sink + rounds;
}

NOINLINE void region(way how, long rounds)
{
    if (how == TAIL_CALLS)
        return thirds(rounds);
    if (how == RECURSES)
        region(RETURNS, 0);
    if (how == RAISES)
        raise(SIGUSR1);
    thirds(rounds);
    if (how == JUMPS)
        siglongjmp(back, 1);
    if (how == THROWS)
        throw how;
    if (how == IS_JUMPED_OUT_OF)
        raise(SIGUSR2);
    sink = 0;
}

NOINLINE void never_called()
{
    sink = 1;
}

static inline __attribute__((always_inline)) void always_inlined()
{
    sink = sink * 3;
}

static void on_signal(int number)
{
    outside(10);
    if (number == SIGUSR2)
        siglongjmp(back, 1);
}

/* Valgrind gives a new thread the number of one that has ended. */
static pthread_barrier_t all_started;

static void *work(void *rounds)
{
    pthread_barrier_wait(&all_started);
    for (way how : {RETURNS, TAIL_CALLS, RECURSES}) {
        region(how, (long)rounds);
        outside(100);
    }
    return nullptr;
}

static void leave_in_every_way()
{
    static const way ways[] = {JUMPS, THROWS, RAISES, IS_JUMPED_OUT_OF};
    for (const way &how : ways) {
        try {
            if (!sigsetjmp(back, 1))
                region(how, 300);
        } catch (way) {
        }
        outside(100);
        thirds(3000);
    }
}

int main(int count, char **words) // NOLINT(bugprone-exception-escape): only THROWS throws.
{
    // On this thread's own stack, and so above the region's.
    char alternate[1 << 16];
    stack_t stack = {alternate, 0, sizeof alternate};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_ONSTACK | SA_RESTART;
    for (int number : {SIGUSR1, SIGUSR2, SIGALRM})
        sigaction(number, &action, nullptr);
    outside(count > 2 ? atol(words[2]) : 0);
    always_inlined();

    if (strcmp(words[1], "threads") == 0) {
        pthread_t threads[2];
        pthread_barrier_init(&all_started, nullptr, 3);
        for (long i = 0; i < 2; i++)
            pthread_create(&threads[i], nullptr, work, (void *)(3000 * (i + 2)));
        work((void *)3000);
        for (pthread_t thread : threads)
            pthread_join(thread, nullptr);
    } else if (strcmp(words[1], "leaves") == 0) {
        leave_in_every_way();
    } else {
        itimerval timer = {{0, 200}, {0, strcmp(words[1], "storm") == 0 ? 200 : 0}};
        setitimer(ITIMER_REAL, &timer, nullptr);
        for (int i = 0; i < 1000; i++)
            region(RETURNS, 3000);
    }
    return 0;
}
