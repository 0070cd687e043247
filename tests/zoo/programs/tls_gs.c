/* The program sets its own %gs base with arch_prctl and loads, stores and calls through it. */
#include "zoo.h"
#include <asm/prctl.h>

static long answer(void)
{
    return 42;
}
static long block[3] = {0, 17, (long)answer};

int main(void)
{
    long seen;
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &seen) == 0 && seen == 0);
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, block) == 0);
    for (int i = 0; i < 1000; i++) {
        asm volatile("incq %%gs:0; mov %%gs:8, %0" : "=r"(seen) : : "memory", "cc");
        CHECK(seen == 17);
    }
    asm volatile("add $-128, %%rsp; call *%%gs:16; sub $-128, %%rsp"
                 : "=a"(seen)
                 :
                 : "memory", "cc");
    CHECK(seen == 42 && block[0] == 1000);
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &seen) == 0 && seen == (long)block);
    puts("gs ok");
    return 0;
}
