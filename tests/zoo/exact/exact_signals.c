/* Signals at moments that are the same in every run: sent to itself, nested, from faults in the
 * middle of a block, and with handlers that return, edit their context or never come back. */
#include "../programs/zoo.h"
#include <setjmp.h>

static sigjmp_buf back;
static volatile unsigned char *page;
static volatile int sum;

NOINLINE static void collatz(int n)
{
    for (; n > 1; sum++)
        n = n % 2 ? 3 * n + 1 : n / 2;
}

static void on_sent(int sig, siginfo_t *info, void *uc)
{
    collatz(sum % 13);
    if (sig == SIGUSR1 && sum % 3 == 0)
        raise(SIGUSR2);
}

static void on_fault(int sig, siginfo_t *info, void *uc)
{
    collatz(sum % 7);
    if (sig == SIGILL)
        REG(uc, RIP) += 2;
    else if (sum % 2)
        siglongjmp(back, 1);
    else
        CHECK(mprotect((void *)page, 4096, PROT_READ) == 0);
}

/* The branches on both sides of each fault are in one block. */
NOINLINE static void fault_between_branches(int n)
{
    __asm__ volatile("test $1, %0; jnz 1f; cmpb $0, (%1); jnz 1f; test $2, %0; jnz 1f; ud2; 1:"
                     :
                     : "r"(n), "r"(page)
                     : "cc", "memory");
}

int main(void)
{
    page = map_pages(1, PROT_NONE);
    on_signal(SIGUSR1, on_sent, 0);
    on_signal(SIGUSR2, on_sent, 0);
    on_signal(SIGSEGV, on_fault, 0);
    on_signal(SIGILL, on_fault, 0);
    for (volatile int i = 0; i < 40; i++) {
        raise(SIGUSR1);
        CHECK(mprotect((void *)page, 4096, PROT_NONE) == 0);
        if (!sigsetjmp(back, 1))
            fault_between_branches(i);
    }
    return 0;
}
