/* No libc: 19 instructions, with one event of each kind. */
    .globl _start
    .text
_start:
    mov $13, %eax /* rt_sigaction(SIGILL, &action, NULL, 8) */
    mov $4, %edi
    lea action(%rip), %rsi
    xor %edx, %edx
    mov $8, %r10d
    syscall
    call callee
    ud2           /* faults, so it does not count */
    lea finish(%rip), %rax
    jmp *%rax
callee:
    test %edi, %edi
    jz finish
    ret
handler:
    addq $2, 168(%rdx) /* the saved rip */
    pop %rax
    jmp restorer
restorer:
    mov $15, %eax
    syscall
finish:
    mov $231, %eax
    syscall       /* exit_group(4) */

    .data
action:
    .quad handler, 0x04000004, restorer, 0
    .section .note.GNU-stack, "", @progbits
