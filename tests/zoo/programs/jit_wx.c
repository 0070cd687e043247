/* W^X code generation: code replaced through mprotect, munmap and MAP_FIXED while a jump from
 * another page stays. */
#include "zoo.h"

/* xor eax,eax; 1: add eax,step; dec edi; jnz 1b; ret */
static void emit(unsigned char *at, int step)
{
    memcpy(at, "\x31\xc0\x05....\xff\xcf\x75\xf7\xc3", 12);
    memcpy(at + 3, &step, 4);
}

int main(void)
{
    unsigned char *stub = map_pages(2, PROT_READ | PROT_WRITE), *body = stub + 4096;
    memcpy(stub, "\xe9\xfb\x0f\x00\x00", 5); /* jmp body */
    CHECK(mprotect(stub, 4096, PROT_READ | PROT_EXEC) == 0);
    long total = 0;
    for (int step = 1; step <= 150; step++) {
        if (step % 3 == 0)
            CHECK(mprotect(body, 4096, PROT_READ | PROT_WRITE) == 0);
        else {
            if (step % 3 == 1)
                CHECK(munmap(body, 4096) == 0);
            CHECK(mmap(body, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                       -1, 0) == body);
        }
        emit(body, step);
        CHECK(mprotect(body, 4096, PROT_READ | PROT_EXEC) == 0);
        for (int n = 1; n <= 50; n++) {
            int result = ((int (*)(int))stub)(n);
            CHECK(result == n * step);
            total += result;
        }
    }
    printf("total %ld\n", total);
    return 0;
}
