/* Generated functions 64 KiB apart, so that a table indexed by low bits holds them all in one slot.
 */
#include "zoo.h"

enum { COUNT = 3000, STRIDE = 64 << 10 };

int main(void)
{
    size_t size = (size_t)COUNT * STRIDE;
    unsigned char *code = map_pages(size / 4096, PROT_NONE);
    /* The third version is the first again. */
    for (int version = 0; version < 3; version++) {
        CHECK(mprotect(code, size, PROT_READ | PROT_WRITE) == 0);
        for (int i = 0; i < COUNT; i++)
            put_constant(code + (size_t)i * STRIDE, i + version % 2 * (i % 3));
        for (int i = 0; i < COUNT; i++) {
            int shuffled = i * 1777 % COUNT;
            CHECK(mprotect(code + (size_t)shuffled * STRIDE, 4096, PROT_READ | PROT_EXEC) == 0);
        }
        for (int round = 0; round < 20; round++)
            for (int i = 0; i < COUNT; i++)
                CHECK(call_code(code + (size_t)i * STRIDE) == i + version % 2 * (i % 3));
    }
    puts("crowd ok");
    return 0;
}
