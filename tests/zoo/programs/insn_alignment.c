/* Calls, returns, system calls, signals and generated code with alignment checking on. */
#include "zoo.h"

long checked(void *generated);
__asm__(".text\n"
        "checked: pushf; orl $0x40000, (%rsp); popf\n"
        "  mov %rdi, %r8; mov $39, %eax; syscall\n"
        "  mov %eax, %edi; mov $10, %esi; mov $62, %eax; syscall\n" /* kill(self, SIGUSR1) */
        "  call *%r8; call 1f\n"
        "  pushf; mov (%rsp), %rdx; andl $~0x40000, (%rsp); popf\n"
        "  and $0x40000, %edx; add %rdx, %rax\n"
        "1: ret\n");

static volatile int handled;

static void handler(int sig, siginfo_t *info, void *uc)
{
    handled = 1;
}

int main(void)
{
    unsigned char *code = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC) + 1;
    memcpy(code, (unsigned char[]){0xb8, 0, 0, 0, 0, 0xc3}, 6);
    on_signal(SIGUSR1, handler, 0);
    for (int i = 1; i < 4; i++) {
        code[1] = i;
        CHECK(checked(code) == 0x40000 + i && handled);
    }
    puts("alignment ok");
    return 0;
}
