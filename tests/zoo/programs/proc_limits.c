/* A small limit on address space that the program sets itself, kept across exec; and children that
 * are killed before they run. */
#include "zoo.h"
#include <sys/resource.h>

enum { LIMIT = 200 << 20 };

int main(int argc, char **argv)
{
    struct rlimit limit = {LIMIT, LIMIT};
    if (strcmp(argv[0], "limited") != 0) {
        for (int i = 0; i < 20; i++) {
            pid_t child = fork();
            if (child == 0)
                _exit(pause());
            kill(child, SIGKILL);
            CHECK(reap(child) == -SIGKILL);
        }
        CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
        execl("/proc/self/exe", "limited", NULL);
    }
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == LIMIT);
    map_pages(LIMIT / 2 / 4096, PROT_READ | PROT_WRITE);
    CHECK(mmap(NULL, 2 * LIMIT, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    puts("limits ok");
    return 0;
}
