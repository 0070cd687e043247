/* Memory that becomes executable without an mmap or mprotect that says so and succeeds. */
#include "zoo.h"
#include <sys/personality.h>
#include <sys/resource.h>

NOINLINE static int run_on_stack(size_t depth)
{
    unsigned char code[depth];
    put_constant(code, 4);
    return call_code(code);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[0], "unlimited") != 0) {
        if (setrlimit(RLIMIT_STACK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}) != 0)
            return SKIP;
        execl("/proc/self/exe", "unlimited", NULL);
    }
    CHECK(run_on_stack(200 << 20) == 4);

    unsigned char *code = map_pages(5, PROT_READ | PROT_WRITE);
    put_constant(code + 2 * 4096, 1);
    CHECK(munmap(code + 3 * 4096, 4096) == 0);
    CHECK(mprotect(code, 5 * 4096, PROT_READ | PROT_EXEC) == -1 && errno == ENOMEM);
    CHECK(call_code(code + 2 * 4096) == 1);

    if (personality(READ_IMPLIES_EXEC) == -1)
        return SKIP;
    code = map_pages(1, PROT_READ | PROT_WRITE);
    put_constant(code, 2);
    CHECK(call_code(code) == 2);
    code = (unsigned char *)sbrk(3 * 4096) + 2 * 4096;
    put_constant(code, 3);
    CHECK(call_code(code) == 3);
    puts("ran");
    return 0;
}
