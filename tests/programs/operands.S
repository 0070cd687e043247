/* Every way of naming memory. It is linked with its data at 0x10000000, and each line says what it
 * should record: the access, its size, its address as an offset into the data, and its value. */
    .intel_syntax noprefix
    .globl _start
    .data
data:
    .quad 0x1122334455667788, 0x99aabbccddeeff00, 0, 0
    .quad landing
    .fill 4096 - 40

    .text
_start:
    lea rsp, [data + 0x800]
    lea rdx, [data]
    mov r11, rdx
    mov ebx, 1
    mov rax, [rip + data]               // load 8 0 1122334455667788
    movabs al, [data + 1]               // load 1 1 77
    mov cx, [rdx + 2]                   // load 2 2 5566
    mov edx, [rdx + rbx * 4]            // load 4 4 11223344
    mov edx, 8
    mov rcx, [r11 + rdx]                // load 8 8 99aabbccddeeff00
    mov r12d, 2
    lea r13, [data]
    mov [r13 + r12 * 8], r12            // store 8 10 2
    add qword ptr [r11 + 16], 5         // modify 8 10 7
    mov r11d, 3
    xchg [data + r11 * 8], r11          // modify 8 18 3
    movups xmm0, [r13 + 4]              // load 16 4 ddeeff0011223344
    movabs rax, 0xffffffff00000000
    add rax, r13
    mov ecx, [eax + 8]                  // load 4 8 ddeeff00
    lea rcx, [r13 + 64]
    nop dword ptr [r13]
    prefetcht0 [r13]
    push 5                              // store 8 7f8 5
    push qword ptr [r13 + 16]           // load 8 10 7; store 8 7f0 7
    pop qword ptr [rsp + 8]             // load 8 7f0 7; store 8 800 7
    pop rax                             // load 8 7f8 5
    mov rsi, r13
    lea rdi, [r13 + 0x100]
    movsw                               // load 2 0 7788; store 2 100 7788
    mov ecx, 9
    rep stosb
    lea rbp, [r13 + 16]
    leave                               // load 8 10 7
    lea rsp, [data + 0x800]

    mov eax, 158                        /* arch_prctl(ARCH_SET_GS) */
    mov edi, 0x1001
    mov rsi, r13
    syscall
    mov edx, 4
    mov ecx, gs:[rdx + 4]               // load 4 8 ddeeff00
    jmp first_call

    .org 0x200
first_call:
    call leaf                           // store 8 7f8 401205
    lea r11, [r13 + 32]
    call [r11]                          // load 8 20 401400; store 8 7f8 40120c
    .org 0x300
leaf:
    ret                                 // load 8 7f8 401205
    .org 0x400
landing:
    mov eax, 60
    xor edi, edi
    syscall
    .section .note.GNU-stack, "", @progbits
