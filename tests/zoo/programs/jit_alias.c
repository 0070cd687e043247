/* Code changed through a second mapping, through a register by its own block, and on the stack. */
#include "zoo.h"

static const unsigned char constant[] = {0xb8, 0, 0, 0, 0, 0xc3}; /* mov eax, imm; ret */

int main(void)
{
    int fd = memfd_create("code", 0);
    CHECK(ftruncate(fd, 4096) == 0);
    unsigned char *writable = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    int (*shared)(void) = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
    memcpy(writable, constant, sizeof constant);

    /* mov [rdi], sil; mov eax, imm; ret */
    static const unsigned char self_patching[] = {0x40, 0x88, 0x37, 0xb8, 0, 0, 0, 0, 0xc3};
    unsigned char *own = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy(own, self_patching, sizeof self_patching);

    volatile unsigned char on_stack[sizeof constant];
    for (size_t i = 0; i < sizeof constant; i++)
        on_stack[i] = constant[i];

    for (int i = 0; i < 100; i++) {
        writable[1] = on_stack[1] = i;
        CHECK(shared() == i);
        CHECK(((int (*)(void *, int))own)(own + 4, i) == i);
        CHECK(((int (*)(void))on_stack)() == i);
    }

    CHECK(mprotect(own, 4096, PROT_EXEC) == 0);
    int (*moved)(void *, int) =
        mremap(own, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED, map_pages(1, 0));
    CHECK(moved(writable + 100, 1) == 99);
    puts("aliases ok");
    return 0;
}
