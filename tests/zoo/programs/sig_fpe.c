/* SIGFPE, SIGILL and SIGTRAP: exact RIP and si_addr; the handler edits general and vector
 * registers. */
#include "zoo.h"

long divide(long a, long b), trap(void);
double undefined(double x);
extern char divide_fault[], undefined_fault[], trap_after[];
asm(".text\n"
    "divide: mov %rdi, %rax; cqo\n"
    "divide_fault: idiv %rsi; ret\n"
    "undefined: addsd %xmm0, %xmm0\n"
    "undefined_fault: ud2; ret\n"
    "trap: mov $1, %eax; int3\n"
    "trap_after: ret\n");

static void handler(int sig, siginfo_t *info, void *uc)
{
    if (sig == SIGFPE) {
        CHECK(REG(uc, RIP) == (greg_t)divide_fault && info->si_addr == divide_fault);
        CHECK(info->si_code == FPE_INTDIV && REG(uc, RAX) == REG(uc, RDI) && REG(uc, RSI) == 0);
        REG(uc, RSI) = 4;
    } else if (sig == SIGILL) {
        double x, replacement = 0.25;
        void *xmm0 = ((ucontext_t *)uc)->uc_mcontext.fpregs->_xmm;
        CHECK(REG(uc, RIP) == (greg_t)undefined_fault && info->si_addr == undefined_fault);
        memcpy(&x, xmm0, sizeof x);
        CHECK(x == 3.0);
        memcpy(xmm0, &replacement, sizeof x);
        REG(uc, RIP) += 2;
    } else {
        CHECK(REG(uc, RIP) == (greg_t)trap_after);
        REG(uc, RAX) += 10;
    }
}

int main(void)
{
    on_signal(SIGFPE, handler, 0);
    on_signal(SIGILL, handler, 0);
    on_signal(SIGTRAP, handler, 0);
    for (int i = 0; i < 100; i++) {
        CHECK(divide(4 * i, 0) == i);
        CHECK(undefined(1.5) == 0.25);
        CHECK(trap() == 11);
    }
    puts("300 traps ok");
    return 0;
}
