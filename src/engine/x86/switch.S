/* Crossings between the code cache, the engine's C and the kernel. switch.h describes them. */
#include "engine/thread.h"

#include <asm/unistd.h>

#define SLOT(number) %gs:THREAD_REGISTER(number)

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

.macro function name
    .balign 16
    .type \name, @function
    label \name
.endm

/* Saves all but rax and rcx, and moves to the engine's stack. */
.macro save_guest
    mov %rdx, SLOT(2)
    mov %rbx, SLOT(3)
    mov %rsp, SLOT(4)
    mov %rbp, SLOT(5)
    mov %rsi, SLOT(6)
    mov %rdi, SLOT(7)
    .irp n, 8, 9, 10, 12, 13, 14, 15
    mov %r\n, SLOT(\n)
    .endr
    mov %r11, %gs:THREAD_CURSOR
    mov %gs:THREAD_STACK_TOP, %rsp
    pushf
    pop %rdi
    mov %rdi, %gs:THREAD_FLAGS
    test $FLAG_TRAP | FLAG_DIRECTION | FLAG_ALIGNMENT_CHECK, %edi
    jz 1f
    push $INITIAL_FLAGS
    popf
1:
    mov %gs:THREAD_SELF, %rdi
.endm

/* Loads the six arguments from the array at %rsi, and the number from %rdi. */
.macro load_system_call
    mov %rdi, %rax
    mov 0(%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 40(%rsi), %r9
    mov 8(%rsi), %rsi
.endm

    .text
function leave_by_exit
    mov %rax, SLOT(0)
    mov %rcx, SLOT(1)
    save_guest
    call dispatch_exit
    jmp enter_cache

/* A lookup has already saved rax and rcx, and holds its target in rax. */
function leave_by_miss
    save_guest
    mov %rax, %rsi
    call dispatch_miss
    jmp enter_cache

function resume_guest
    mov %gs:THREAD_STACK_TOP, %rsp
    mov %gs:THREAD_SELF, %rdi
    call dispatch_pc
enter_cache:
    mov %rax, %gs:THREAD_RESUME
    pushq %gs:THREAD_FLAGS
    popf
    mov SLOT(0), %rax
    mov SLOT(1), %rcx
    mov SLOT(2), %rdx
    mov SLOT(3), %rbx
    mov SLOT(4), %rsp
    mov SLOT(5), %rbp
    mov SLOT(6), %rsi
    mov SLOT(7), %rdi
    .irp n, 8, 9, 10, 12, 13, 14, 15
    mov SLOT(\n), %r\n
    .endr
    mov %gs:THREAD_CURSOR, %r11
    jmp *%gs:THREAD_RESUME

function resume_natively
    push $USER_DATA_SEGMENT
    pushq THREAD_REGISTER(4)(%rdi)
    pushq THREAD_FLAGS(%rdi)
    push $USER_CODE_SEGMENT
    push %rsi
    mov THREAD_REGISTER(0)(%rdi), %rax
    mov THREAD_REGISTER(1)(%rdi), %rcx
    mov THREAD_REGISTER(2)(%rdi), %rdx
    mov THREAD_REGISTER(3)(%rdi), %rbx
    mov THREAD_REGISTER(5)(%rdi), %rbp
    mov THREAD_REGISTER(6)(%rdi), %rsi
    .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    mov THREAD_REGISTER(\n)(%rdi), %r\n
    .endr
    mov THREAD_REGISTER(7)(%rdi), %rdi
    iretq

function call_on_engine_stack
    mov %gs:THREAD_STACK_TOP, %rsp
    xchg %rdi, %rsi
    call *%rsi
    hlt

function interruptible_call
    load_system_call
label interruptible_start
    cmpl $0, %gs:THREAD_INTERRUPTED
    jne interruptible_abandon
label interruptible_syscall
    syscall
    ret
label interruptible_abandon
    mov $CALL_NOT_STARTED, %rax
    ret

/* The kernel leaves alignment checking as the guest had it. */
function signal_entry
    push $INITIAL_FLAGS
    popf
    jmp handle_signal

function guarded_copy
    mov %rdx, %rcx
label guarded_copy_access
    rep movsb
label guarded_copy_stop
    mov %rdx, %rax
    sub %rcx, %rax
    ret

function clone_call
    push %rbx
    push %rbp
    mov %rdx, %rbx
    mov %rcx, %rbp
    load_system_call
    syscall
    test %rax, %rax
    jz 1f
    pop %rbp
    pop %rbx
    ret
1:  mov %rbp, %rdi
    call *%rbx
    hlt

function unmap_and_exit
    mov $__NR_munmap, %eax
    syscall
    mov %rdx, %rdi
    mov $__NR_exit, %eax
    syscall
    hlt

function load_context
    mov %rdi, %rsp
label return_from_handler
    mov $__NR_rt_sigreturn, %eax
    syscall
    hlt

/* Compilers call these to copy and clear structures. The C library's would use vector registers. */
function memcpy
    mov %rdi, %rax
    mov %rdx, %rcx
    rep movsb
    ret

function memset
    mov %rdi, %r8
    mov %esi, %eax
    mov %rdx, %rcx
    rep stosb
    mov %r8, %rax
    ret

    .section .note.GNU-stack, "", @progbits
