/* /proc/self/exe, cmdline, comm and maps describe the program, and its code reads back unmodified.
 */
#include "zoo.h"
#include <fcntl.h>
#include <sys/stat.h>

extern const char __ehdr_start[];
static char text[1 << 20];

static size_t slurp(const char *path)
{
    FILE *file = fopen(path, "r");
    CHECK(file);
    size_t size = fread(text, 1, sizeof text - 1, file);
    text[size] = 0;
    fclose(file);
    return size;
}

int main(int argc, char **argv)
{
    char *real = realpath(argv[0], NULL), link[4096] = "";
    CHECK(real && readlink("/proc/self/exe", link, sizeof link - 1) > 0 && !strcmp(link, real));
    size_t offset = (const char *)main - __ehdr_start;
    CHECK(slurp("/proc/self/exe") > offset + 256 &&
          !memcmp(text + offset, (const void *)main, 256));

    size_t size = slurp("/proc/self/cmdline"), at = 0;
    for (int i = 0; i < argc; at += strlen(argv[i++]) + 1)
        CHECK(!strcmp(text + at, argv[i]));
    CHECK(at == size);
    slurp("/proc/self/maps");
    CHECK(strstr(text, real));
    slurp("/proc/self/comm");
    CHECK(!strcmp(text, "self_proc\n"));
    fputs(text, stdout);
    return 0;
}
