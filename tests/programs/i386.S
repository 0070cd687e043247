/* A 32-bit program that exits with 3. */
    .globl _start
_start:
    mov $1, %eax
    mov $3, %ebx
    int $0x80
