#include "base/vectors.h"

#include <stdlib.h>

bool use_wide_vectors;

__attribute__((constructor)) static void choose_vectors(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    use_wide_vectors = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                       __builtin_cpu_supports("bmi2") && !getenv("BOUGH_PORTABLE");
#endif
}
