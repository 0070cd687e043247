/* AVX-512: masks, RIP-relative EVEX operands, and all zmm and k registers live across branches and
 * a signal. */
#include "zoo.h"

#define ALL "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define MASKS "0,1,2,3,4,5,6,7"
int32_t input[32][16], output[32][16], three = 3, pattern = 0x5a5a;
uint16_t masks_in[8] = {1, 0xaaaa, 3, 4, 5, 6, 7, 8}, masks_out[8];

void exercise(void), wipe(void);
asm(".text\n"
    "exercise: .irp n," ALL "; vmovdqu32 input+64*\\n(%rip), %zmm\\n; .endr\n"
    "  .irp n," MASKS "; kmovw masks_in+2*\\n(%rip), %k\\n; .endr\n"
    "  mov $1000, %ecx\n"
    "1: .irp n," ALL "; vpaddd three(%rip){1to16}, %zmm\\n, %zmm\\n{%k1}; .endr\n"
    "  lea 2f(%rip), %rax; call *%rax; dec %ecx; jnz 1b\n"
    "  int3\n"
    "  .irp n," ALL
    "; vpternlogd $0x5a, pattern(%rip){1to16}, %zmm\\n, %zmm\\n\n" /* xor with the pattern */
    "  vmovdqu32 %zmm\\n, output+64*\\n(%rip); .endr\n"
    "  .irp n," MASKS "; kmovw %k\\n, masks_out+2*\\n(%rip); .endr\n"
    "  vzeroupper\n"
    "2: ret\n"
    "wipe: .irp n," ALL "; vpxord %zmm\\n, %zmm\\n, %zmm\\n; .endr\n"
    "  .irp n," MASKS "; kxorw %k\\n, %k\\n, %k\\n; .endr\n"
    "  ret\n");

static void handler(int sig, siginfo_t *info, void *context)
{
    wipe();
}

int main(void)
{
    if (!__builtin_cpu_supports("avx512f"))
        return SKIP;
    for (int i = 0; i < 512; i++)
        input[i / 16][i % 16] = i * i;
    on_signal(SIGTRAP, handler, 0);
    exercise();
    for (int i = 0; i < 512; i++)
        CHECK(output[i / 16][i % 16] == ((i * i + i % 2 * 3000) ^ pattern));
    CHECK(!memcmp(masks_in, masks_out, sizeof masks_in));
    puts("avx-512 ok");
    return 0;
}
