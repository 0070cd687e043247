/* Self-modifying code in an RWX page: patched by a store, by read(), and by its own previous
 * instruction. */
#include "zoo.h"

int main(void)
{
    unsigned char *code = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
    int (*run)(int) = (int (*)(int))code;

    memcpy(code, "\x85\xff\x74\x06\xb8\0\0\0\0\xc3\x83\xc8\xff\xc3",
           14); /* test; jz 1f; mov eax,imm; ret; 1: or eax,-1; ret */
    for (int i = 0; i < 200; i++) {
        code[2] = 0x74 + i % 2; /* jz or jnz */
        code[5] = i;
        CHECK(run(!(i % 2)) == i && run(i % 2) == -1);
    }
    puts("patched by stores");

    int channel[2];
    CHECK(pipe(channel) == 0 &&
          write(channel[1], "\x8d\x47\x07\xc3", 4) == 4); /* lea eax,[rdi+7]; ret */
    CHECK(read(channel[0], code, 4) == 4 && run(3) == 10);
    puts("patched by the kernel");

    memcpy(code, "\x89\x3d\x01\0\0\0\xb8\0\0\0\0\xc3", 12); /* mov [rip+1],edi; mov eax,imm; ret */
    for (int i = 1; i <= 200; i++)
        CHECK(run(i) == i);
    puts("patched by itself");
    return 0;
}
