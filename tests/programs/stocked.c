/* stocked MODE: prints what libspin.so's `spin` returns, after doing something that shared
 * translations must notice. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PAGE = 4096 };

static const uint8_t return_7[] = {0xb8, 7, 0, 0, 0, 0xc3};

/* Overwrites every writable mapping of a stock, in one call for each. */
static void scribble(void)
{
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    int noise = open("/dev/urandom", O_RDONLY);
    /* What it runs afterwards may be an endless loop. */
    setrlimit(RLIMIT_CPU, &(struct rlimit){2, 2});
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "bough-stock") && strstr(line, " rwxp ")) {
            char *rest;
            uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, NULL, 16);
            dprintf(STDOUT_FILENO, "overwrote a stock\n");
            if (read(noise, (void *)start, end - start) < 0)
                break;
        }
    exit(1);
}

/* Puts other code where the library was last time. */
static long displace(void)
{
    FILE *last = fopen("place", "r");
    uintptr_t place = 0;
    if (fread(&place, sizeof place, 1, last) != 1)
        exit(1);
    uint8_t *page = mmap((void *)(place & -(uintptr_t)PAGE), PAGE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    long (*other)(void) = (long (*)(void))memcpy(page + place % PAGE, return_7, sizeof return_7);
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);
    return other();
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "scribble") == 0)
        scribble();
    if (strcmp(mode, "displace") == 0)
        printf("%ld\n", displace());
    if (strcmp(mode, "replace") == 0 && rename("other.so", "libspin.so") != 0)
        return 1;
    long (*spin)(long) = (long (*)(long))dlsym(dlopen("./libspin.so", RTLD_NOW), "spin");
    FILE *place = fopen("place", "w");
    fwrite(&spin, sizeof spin, 1, place);
    if (strcmp(mode, "patch") == 0) {
        void *page = (void *)((uintptr_t)spin & -(uintptr_t)PAGE);
        mprotect(page, PAGE, PROT_READ | PROT_WRITE);
        memcpy((void *)spin, return_7, sizeof return_7);
        mprotect(page, PAGE, PROT_READ | PROT_EXEC);
    }
    printf("%ld\n", spin(300));
    return 0;
}
