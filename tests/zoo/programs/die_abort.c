/* Death by abort() after a SIGABRT handler has returned. */
#include "zoo.h"

static void handler(int sig, siginfo_t *info, void *context)
{
    CHECK(write(1, "handler\n", 8) == 8);
}

int main(void)
{
    on_signal(SIGABRT, handler, 0);
    abort();
}
