/* vDSO calls agree with the corresponding system calls. */
#include "zoo.h"
#include <sched.h>
#include <sys/auxv.h>
#include <time.h>

static long long nanoseconds(struct timespec t)
{
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int main(void)
{
    const char *image = (const char *)getauxval(AT_SYSINFO_EHDR);
    printf("vDSO %s\n", image && !memcmp(image, "\177ELF", 4) ? "present" : "absent");
    for (int i = 0; i < 5000; i++) {
        struct timespec before, during, after, resolution;
        struct timeval now;
        CHECK(clock_gettime(CLOCK_MONOTONIC, &before) == 0);
        CHECK(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &during) == 0);
        CHECK(clock_gettime(CLOCK_MONOTONIC, &after) == 0);
        CHECK(nanoseconds(before) <= nanoseconds(during) &&
              nanoseconds(during) <= nanoseconds(after));
        CHECK(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &after) ==
              0); /* the vDSO falls back to a system call */
        CHECK(clock_getres(CLOCK_MONOTONIC, &resolution) == 0);
        CHECK(gettimeofday(&now, NULL) == 0 && labs(time(NULL) - now.tv_sec) < 30);
        CHECK(sched_getcpu() >= 0);
    }
    puts("clocks ok");
    return 0;
}
