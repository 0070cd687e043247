/* A program that single-steps itself sees each of its own instructions, and no others. */
#include "zoo.h"

void stepped(void);
extern const char stepped_start[];
__asm__(".text\n"
        "stepped: pushf; orl $0x100, (%rsp); popf\n"
        "stepped_start: mov $3, %r11d\n"
        "1: call 3f; lea 2f(%rip), %rax; jmp *%rax\n"
        "2: dec %r11d; jnz 1b; jmp 4f\n"
        "3: ret\n"
        "4: pushf; andl $~0x100, (%rsp); popf; ret\n");

static int count;
static long offsets[64], counters[64];

static void on_step(int sig, siginfo_t *info, void *uc)
{
    CHECK(count < 64 && info->si_code == TRAP_TRACE && info->si_addr == (void *)REG(uc, RIP));
    counters[count] = REG(uc, R11);
    offsets[count++] = REG(uc, RIP) - (long)stepped_start;
}

int main(void)
{
    on_signal(SIGTRAP, on_step, 0);
    stepped();
    stepped();
    for (int i = 0; i < count; i++)
        printf("%ld %ld\n", offsets[i], counters[i]);
    return 0;
}
