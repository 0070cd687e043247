/* _exit(139) skips atexit handlers and buffered output, and is not the same as death by SIGSEGV. */
#include "zoo.h"

static void never(void)
{
    CHECK(!"atexit handler ran");
}

int main(void)
{
    static char buffer[64];
    atexit(never);
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    printf("never flushed\n");
    CHECK(write(1, "written\n", 8) == 8);
    _exit(139);
}
