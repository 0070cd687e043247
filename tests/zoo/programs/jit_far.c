/* RIP-relative operands far from every module, with r11, and faulting; and a program that takes
 * the low addresses for itself. */
#include "zoo.h"

extern const char far_start[], far_load[], far_end[];
/* Returns 11 + 5 + 100 * (its data word). The data is in the page after the code. */
__asm__(".text\n"
        "far_start: mov $11, %r11d; mov $5, %ebp; mov $100, %eax\n"
        "far_load: add far_start + 4096(%rip), %r11\n"
        "  sub far_start + 4096(%rip), %r11; imul far_start + 4096(%rip), %rax\n"
        "  add %r11, %rax; add %rbp, %rax; jmp *far_start + 4104(%rip)\n"
        "far_end:\n"
        "call_far: push %rbp; mov %rdi, %r11; call *%r11; pop %rbp; ret\n"
        "far_return: ret\n"
        ".skip 4096\n");
long call_far(void *code);
extern const char far_return[];

static unsigned char *code;

static void on_fault(int sig, siginfo_t *info, void *uc)
{
    CHECK(REG(uc, RIP) == (greg_t)(code + (far_load - far_start)) && info->si_addr == code + 4096);
    CHECK(REG(uc, R11) == 11 && REG(uc, RBP) == 5 && REG(uc, RAX) == 100);
    CHECK(mprotect(code + 4096, 4096, PROT_READ) == 0);
}

static void run_at(uintptr_t address, size_t size)
{
    code = mmap((void *)address, size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
    CHECK(code == (void *)address);
    memcpy(code, far_start, far_end - far_start);
    memcpy(code + 4096, (long[]){7, (long)far_return}, 16);
    CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
    CHECK(call_far(code) == 716);
    CHECK(mprotect(code + 4096, 4096, PROT_NONE) == 0);
    CHECK(call_far(code) == 716);
}

int main(void)
{
    on_signal(SIGSEGV, on_fault, 0);
    run_at(0x200000000000, 8192);
    run_at(0x40000000, 64 << 20);
    puts("far ok");
    return 0;
}
