/* scribble SEED: overwrites parts of the recorder's channel with noise, as a wild pointer might. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];
    uintptr_t start = 0;
    while (argc == 2 && !start && fgets(line, sizeof line, maps)) {
        char *rest;
        uintptr_t from = strtoull(line, &rest, 16), to = strtoull(rest + 1, NULL, 16);
        if (strstr(line, "/SYSV") && to - from > 64 << 20)
            start = from;
    }
    fclose(maps);
    if (!start)
        return 2;
    srandom(strtoul(argv[1], NULL, 10));
    uint32_t *first_ring = (uint32_t *)(start + (1 << 20) + 8192);
    for (int i = 0; i < 20000; i++)
        first_ring[random() % (1 << 19)] =
            random() % 2 ? random() % 3000 : 0xffffff00 + random() % 9;
    puts("done");
    return 0;
}
