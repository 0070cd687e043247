// Each way that control can enter or leave instrumented code. Its argument picks one. spin(n) takes
// its one branch n - 1 times and falls through once, so the counts are known.
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;
static jmp_buf landing;

extern "C" __attribute__((noinline)) void spin(int count)
{
#pragma clang loop unroll(disable)
    do
        sink = count;
    while (--count > 0);
}

__attribute__((noinline)) static void descend(int depth, bool throws)
{
    if (depth == 0 && throws)
        throw 1;
    if (depth == 0)
        longjmp(landing, 1);
    descend(depth - 1, throws);
    sink = depth;
}

static void *spin_long(void *)
{
    spin(300000);
    return nullptr;
}

static struct Outside {
    Outside() noexcept
    {
        spin(3);
    }
    ~Outside()
    {
        spin(4);
    }
} outside;

// NOLINTNEXTLINE(bugprone-exception-escape): descend throws only inside the try.
int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    errno = EDOM;
    spin(10);
    if (errno != EDOM)
        return 1;
    if (!strcmp(way, "exit"))
        exit(0);
    if (!strcmp(way, "_exit"))
        _exit(0);
    if (!strcmp(way, "exec"))
        execlp("true", "true", nullptr);
    if (!strcmp(way, "longjmp") && !setjmp(landing))
        descend(5, false);
    try {
        if (!strcmp(way, "throw"))
            descend(5, true);
    } catch (int) {
        sink = 0;
    }
    if (!strcmp(way, "signal")) {
        signal(SIGUSR1, spin);
        raise(SIGUSR1);
    }
    if (!strcmp(way, "threads")) {
        pthread_t threads[4];
        for (pthread_t &thread : threads)
            pthread_create(&thread, nullptr, spin_long, nullptr);
        for (pthread_t thread : threads)
            pthread_join(thread, nullptr);
    }
    if (!strcmp(way, "fork") && fork() > 0)
        wait(nullptr);
    spin(100);
    return 0;
}
