/* rdgsbase and wrgsbase, and %gs operands with a base, an index and r11. */
#include "zoo.h"
#include <sys/auxv.h>

static long table[4] = {10, 11, 12, 0x1300};

int main(void)
{
    if (!(getauxval(AT_HWCAP2) & 2))
        return SKIP;
    long base, value;
    __asm__ volatile("mov %1, %%r11; wrgsbase %%r11; rdgsbase %0"
                     : "=r"(base)
                     : "r"(table)
                     : "r11");
    CHECK(base == (long)table);
    __asm__ volatile("mov $8, %%r11d; mov %%gs:(%%r11,%1,8), %0"
                     : "=r"(value)
                     : "r"(1L)
                     : "r11", "memory");
    CHECK(value == 12);
    __asm__ volatile("xor %%eax, %%eax; mov %%gs:25, %%ah" : "=a"(value) : : "memory", "cc");
    CHECK(value == 0x1300);
    __asm__ volatile("wrgsbase %k1; rdgsbase %0" : "=r"(base) : "r"(-1L));
    CHECK(base == 0xffffffff);
    puts("gsbase ok");
    return 0;
}
