/* iretq and far returns within 64-bit code, as runtimes use them to resume a saved context. */
#include "zoo.h"

    .globl main
main:
    mov %rsp, %rbx
    sub $64, %rsp
    mov %ss, %eax
    push %rax
    push %rbx
    push $0x203 /* The carry flag. */
    mov %cs, %eax
    push %rax
    lea 1f(%rip), %rax
    push %rax
    mov $11, %r11d
    xor %eax, %eax
    iretq
    ud2
1:  EXPECT(c)
    EXPECT(nz)
    cmp %rsp, %rbx
    EXPECT(e)
    cmp $11, %r11
    EXPECT(e)

    push $0
    mov %cs, %eax
    push %rax
    lea 2f(%rip), %rax
    push %rax
    lretq $8
    ud2
2:  cmp %rsp, %rbx
    EXPECT(e)
    PASS("resumed")
