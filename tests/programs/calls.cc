// Calls that do not simply return. After each, a function named after_* is called from a known
// place.
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <pthread.h>
#include <stdexcept>
#include <ucontext.h>

#define APART extern "C" __attribute__((noinline))

enum { ROUNDS = 50 };
static volatile int sink;
static sigjmp_buf way_out;
static ucontext_t scheduler, coroutine;

#define MARKER(name)                                                                               \
    APART void name()                                                                              \
    {                                                                                              \
        sink = sink + __LINE__;                                                                    \
    }
MARKER(after_jump)
MARKER(after_throw)
MARKER(after_signal)
MARKER(after_leaving_handler)
MARKER(in_handler)
MARKER(in_coroutine)
MARKER(in_scheduler)
MARKER(in_thread)
MARKER(tail_callee)

APART void tail_caller()
{
    sink = 1;
    tail_callee();
}

APART int odd(int depth);

APART int even(int depth)
{
    int result = depth ? odd(depth - 1) : 0;
    return result + sink;
}

APART int odd(int depth)
{
    int result = depth ? even(depth - 1) : 0;
    return result - sink;
}

APART void descend(int depth, bool throws)
{
    if (depth > 0)
        descend(depth - 1, throws);
    else if (throws)
        throw std::runtime_error("out");
    else if (sink != -1)
        siglongjmp(way_out, 1);
    sink = 2;
}

APART void jumper()
{
    if (!sigsetjmp(way_out, 0))
        descend(5, false);
    after_jump();
    sink = 3;
}

APART void catcher()
{
    try {
        descend(5, true);
    } catch (const std::exception &) {
        sink = 4;
    }
    after_throw();
    sink = 5;
}

APART void handler(int number)
{
    in_handler();
    if (number == SIGUSR2)
        siglongjmp(way_out, 1);
}

APART void raiser()
{
    raise(SIGUSR1);
    after_signal();
    if (!sigsetjmp(way_out, 1))
        raise(SIGUSR2);
    after_leaving_handler();
    sink = 6;
}

APART void producer()
{
    for (;;) {
        in_coroutine();
        swapcontext(&coroutine, &scheduler);
    }
}

APART void consumer()
{
    swapcontext(&scheduler, &coroutine);
    in_scheduler();
    sink = 7;
}

APART void *worker(void *)
{
    for (int round = 0; round < ROUNDS; round++)
        in_thread();
    return nullptr;
}

// Usage: calls [DEPTH]
int main(int count, char **words) // NOLINT(bugprone-exception-escape): catcher catches it
{
    static char stack[1 << 16];
    getcontext(&coroutine);
    coroutine.uc_stack = {stack, 0, sizeof stack};
    makecontext(&coroutine, producer, 0);
    signal(SIGUSR1, handler);
    signal(SIGUSR2, handler);
    for (int round = 0; round < ROUNDS; round++) {
        tail_caller();
        jumper();
        catcher();
        raiser();
        consumer();
    }
    even(count > 1 ? atoi(words[1]) : 100);
    pthread_t thread;
    return pthread_create(&thread, nullptr, worker, nullptr) || pthread_join(thread, nullptr);
}
