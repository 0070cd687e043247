/* AVX2: a gather, RIP-relative VEX operands, and all 16 ymm registers live across branches and a
 * signal. */
#include "zoo.h"

#define ALL "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
int32_t input[16][8], output[16][8], gathered[8], reverse[8] = {7, 6, 5, 4, 3, 2, 1, 0};

void exercise(void);
asm(".text\n"
    "exercise: .irp n," ALL "; vmovdqu input+32*\\n(%rip), %ymm\\n; .endr\n"
    "  mov $1000, %ecx\n"
    "1: .irp n," ALL "; vpaddd reverse(%rip), %ymm\\n, %ymm\\n; .endr\n"
    "  lea 2f(%rip), %rax; call *%rax; dec %ecx; jnz 1b\n"
    "  int3\n"
    "  .irp n," ALL "; vmovdqu %ymm\\n, output+32*\\n(%rip); .endr\n"
    "  vpermq $0x4e, reverse(%rip), %ymm1; vpcmpeqd %ymm2, %ymm2, %ymm2; lea input(%rip), %rax\n"
    "  vpgatherdd %ymm2, (%rax,%ymm1,4), %ymm0; vmovdqu %ymm0, gathered(%rip); vzeroupper\n"
    "2: ret\n");

static void handler(int sig, siginfo_t *info, void *context)
{
    asm volatile("vzeroall");
}

int main(void)
{
    if (!__builtin_cpu_supports("avx2"))
        return SKIP;
    for (int i = 0; i < 128; i++)
        input[i / 8][i % 8] = i * i;
    on_signal(SIGTRAP, handler, 0);
    exercise();
    for (int i = 0; i < 128; i++)
        CHECK(output[i / 8][i % 8] == i * i + 1000 * reverse[i % 8]);
    for (int i = 0; i < 8; i++)
        CHECK(gathered[i] == input[0][reverse[i ^ 4]]);
    puts("avx2 ok");
    return 0;
}
