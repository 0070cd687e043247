/* Descriptor numbers are the native ones; all descriptors are closed and overwritten, and work goes
 * on. */
#include "zoo.h"
#include <fcntl.h>
#include <sys/stat.h>

static long work(void)
{
    long steps = 0;
    for (int start = 1; start < 10000; start++)
        for (volatile long n = start; n != 1; steps++)
            n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

int main(void)
{
    printf("first free descriptor %d\n", dup(1));
    long expected = work();
    CHECK(syscall(SYS_close_range, 3, ~0U, 0) == 0 || errno == ENOSYS);
    for (int fd = 3; fd < 4096; fd++)
        close(fd);
    CHECK(work() == expected);

    struct stat status;
    CHECK(memfd_create("canary", 0) == 3);
    for (int fd = 4; fd < 1000; fd++)
        CHECK(dup2(3, fd) == fd);
    CHECK(work() == expected);
    CHECK(fstat(3, &status) == 0 && status.st_size == 0); /* nobody else wrote to those numbers */

    printf("%ld steps\n", expected);
    fflush(stdout);
    closefrom(0);
    return work() != expected;
}
