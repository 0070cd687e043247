/* backtrace() and dladdr() see the program's own return addresses, also across a signal frame. */
#include "zoo.h"
#include <dlfcn.h>
#include <execinfo.h>

static volatile int no_tail_call;

NOINLINE static void show(void)
{
    void *frames[32];
    char path[256] = "";
    int count = backtrace(frames, 32);
    for (int i = 0; i < count; i++) {
        Dl_info info;
        CHECK(dladdr(frames[i], &info));
        if (info.dli_sname &&
            (!strncmp(info.dli_sname, "level", 5) || !strcmp(info.dli_sname, "main")))
            strcat(strcat(path, " "), info.dli_sname);
    }
    CHECK(!strcmp(path, " level3 level2 level1 main"));
    printf("%d frames:%s\n", count, path);
}

static void handler(int sig, siginfo_t *info, void *context)
{
    show();
    no_tail_call++;
}
NOINLINE void level3(void)
{
    show();
    raise(SIGUSR1);
    no_tail_call++;
}
NOINLINE void level2(void)
{
    level3();
    no_tail_call++;
}
NOINLINE void level1(void)
{
    level2();
    no_tail_call++;
}

int main(void)
{
    on_signal(SIGUSR1, handler, 0);
    level1();
    return 0;
}
