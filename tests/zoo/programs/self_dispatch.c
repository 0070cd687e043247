/* Syscall user dispatch, as Wine uses it: the C library's calls pass, and the program's own raise
 * SIGSYS. */
#include "zoo.h"
#include <sys/prctl.h>

static volatile char selector;

static void on_call(int sig, siginfo_t *info, void *uc)
{
    CHECK(info->si_code == 2 && info->si_syscall == SYS_getppid && REG(uc, RAX) == SYS_getppid);
    CHECK(info->si_call_addr == (void *)REG(uc, RIP));
    REG(uc, RAX) = -4242;
}

static long own_getppid(void)
{
    long result = SYS_getppid;
    __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
    return result;
}

int main(void)
{
    on_signal(SIGSYS, on_call, 0);
    if (prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, (long)getppid - (1 << 20), 2 << 20,
              &selector) != 0)
        return SKIP;
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    CHECK(getppid() > 0 && own_getppid() == -4242);
    pid_t child = fork();
    if (child == 0)
        _exit(own_getppid() < 0);
    CHECK(reap(child) == 0);
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    CHECK(own_getppid() == getppid());
    CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 1, 0, 0) == -1);
    puts("dispatched");
    return 0;
}
