/* Timer signals in a hot loop with no system calls: flags, registers, red zone and vector state
 * survive. */
#include "zoo.h"

volatile int ticks;
static volatile int ticks_in_loop;

/* Spins until 300 ticks; returns 0, or the number of the check that failed. */
int spin(void);
extern char spin_loop[], spin_end[];
asm(".text\n"
    "spin: mov $0x1122334455667788, %rdx; mov %rdx, %rcx; mov %rdx, %r11\n"
    "  movq %rdx, %xmm0; movq %rdx, %xmm15\n"
    "  .irp at, 16, 24, 64, 128; mov %rdx, -\\at(%rsp); .endr\n"
    "spin_loop: mov $1, %eax\n"
    "  mov $0x80, %sil; add %sil, %sil; std\n" /* CF, OF, ZF, PF and DF set, SF clear */
    "  lea 1f(%rip), %rdi; jmp *%rdi\n"
    "1: call 8f; jnc 9f; jno 9f; jnz 9f; jnp 9f; js 9f\n"
    "  inc %eax; pushf; pop %rdi; cld; bt $10, %edi; jnc 9f\n"
    "  inc %eax; cmp %rdx, %rcx; jne 9f; cmp %rdx, %r11; jne 9f\n"
    "  inc %eax; .irp at, 16, 24, 64, 128; cmp %rdx, -\\at(%rsp); jne 9f; .endr\n"
    "  inc %eax; .irp v, xmm0, xmm15; movq %\\v, %rdi; cmp %rdx, %rdi; jne 9f; .endr\n"
    "  cmpl $300, ticks(%rip); jl spin_loop\n"
    "  xor %eax, %eax\n"
    "9: cld\n"
    "8: ret\n"
    "spin_end:\n");

static void handler(int sig, siginfo_t *info, void *uc)
{
    char *rip = (char *)REG(uc, RIP);
    CHECK(!(__builtin_ia32_readeflags_u64() & 0x400)); /* handlers start with DF clear */
    if (rip >= spin_loop && rip < spin_end) {
        CHECK(REG(uc, RCX) == 0x1122334455667788 && REG(uc, R11) == REG(uc, RCX));
        ticks_in_loop++;
    } else {
        CHECK(ticks_in_loop == 0 || ticks >= 300);
    }
    asm volatile("pxor %%xmm0, %%xmm0; pxor %%xmm15, %%xmm15" : : : "xmm0", "xmm15");
    ticks += ticks_in_loop > 0;
    static int calls;
    CHECK(ticks_in_loop > 0 || ++calls < 2000);
}

int main(void)
{
    on_signal(SIGALRM, handler, 0);
    alarm_every(500);
    int failed_check = spin();
    ticks = 300;
    alarm_every(0);
    printf("failed check: %d\n", failed_check);
    return failed_check;
}
