#include "record/x86/cpu_name.h"

#include "base/memory.h"

#include <cpuid.h>
#include <string.h>

char *cpu_name(void)
{
    unsigned brand[13] = {0};
    for (unsigned i = 0; i < 3; i++)
        __get_cpuid(0x80000002 + i, &brand[4 * i], &brand[4 * i + 1], &brand[4 * i + 2],
                    &brand[4 * i + 3]);
    const char *name = (const char *)brand;
    return copy_string(name + strspn(name, " "));
}
