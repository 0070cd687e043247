/* vfork: the child borrows the parent's memory and stack, then exits or execs. */
#include "zoo.h"

static volatile int written;

NOINLINE static int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

NOINLINE static int launch(char *self, int n)
{
    pid_t child = vfork();
    if (child == 0) {
        written = fib(n);
        if (n % 4 == 0)
            execl(self, self, "child", NULL);
        _exit(n);
    }
    return reap(child);
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "child"))
        return 99;
    for (int n = 1; n <= 12; n++) {
        CHECK(launch(argv[0], n) == (n % 4 ? n : 99));
        CHECK(written == fib(n));
    }
    printf("last value %d\n", written);
    return 0;
}
