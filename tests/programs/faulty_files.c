/* A preloaded library that acts like a network file system: it has no O_TMPFILE, and under
 * FULL_AT_CLOSE a file that holds something fails to close. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char *path, int flags, ...) // NOLINT(readability-inconsistent-*)
{
    if ((flags & O_TMPFILE) == O_TMPFILE) {
        errno = EOPNOTSUPP;
        return -1;
    }
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return openat(AT_FDCWD, path, flags, mode);
}

int close(int fd)
{
    struct stat status;
    int fails = getenv("FULL_AT_CLOSE") && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY &&
                fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    int result = (int)syscall(SYS_close, fd);
    errno = fails ? EDQUOT : errno;
    return fails ? -1 : result;
}
