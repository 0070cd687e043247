/* dlopen, dlclose, then dlopen of different code at the same address; built with -DPLUGIN=n it is
 * the plug-in. */
#include "zoo.h"

#ifdef PLUGIN
int compute(int n)
{
    int result = 0;
    for (volatile int i = 0; i < n; i++)
        result += PLUGIN == 1 ? i : i % 3 ? 1 : 100;
    return result;
}
#else
#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *previous = NULL;
    int reused = 0;
    for (int round = 0; round < 20; round++) {
        char path[4096];
        snprintf(path, sizeof path, "%s_%d.so", argv[0], 1 + round % 2);
        void *library = dlopen(path, RTLD_LAZY);
        CHECK(library);
        int (*compute)(int) = dlsym(library, "compute");
        for (int i = 0; i < 100; i++)
            CHECK(compute(30) == (round % 2 ? 1020 : 435));
        reused += compute == previous;
        previous = compute;
        CHECK(dlclose(library) == 0);
    }
    CHECK(reused > 0);
    puts("20 loads ok");
    return 0;
}
#endif
