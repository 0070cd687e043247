/* Generated code at a fixed low address, whose branches are rewritten: while it is writable and
 * executable at once, and between changes of protection that often leave it as it was. */
#include "../programs/zoo.h"

enum { BRANCHES = 12, BRANCH_SIZE = 9, CONDITION = 4 };

/* Each is: test dil, a bit; jz over; inc rax. */
static void generate(unsigned char *code)
{
    for (int i = 0; i < BRANCHES; i++, code += BRANCH_SIZE)
        memcpy(code, (unsigned char[]){0x40, 0xf6, 0xc7, 1 << i % 8, 0x74, 3, 0x48, 0xff, 0xc0},
               BRANCH_SIZE);
    *code = 0xc3;
}

static void run(const unsigned char *code, int argument)
{
    __asm__ volatile("" : : "r"(code) : "memory");
    ((void (*)(int))code)(argument);
}

int main(void)
{
    unsigned char *open = mmap((void *)0xf0000000, 8192, PROT_READ | PROT_WRITE | PROT_EXEC,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    CHECK(open == (void *)0xf0000000);
    unsigned char *guarded = open + 4096;
    generate(open);
    generate(guarded);
    for (int i = 0; i < 60; i++) {
        open[i * 5 % BRANCHES * BRANCH_SIZE + CONDITION] ^= 1;
        run(open, i * 37);
        CHECK(mprotect(guarded, 4096, PROT_READ | PROT_WRITE) == 0);
        guarded[i % 4 * BRANCH_SIZE + CONDITION] ^= i % 3 == 0;
        CHECK(mprotect(guarded, 4096, PROT_READ | PROT_EXEC) == 0);
        run(guarded, i * 53);
    }
    return 0;
}
