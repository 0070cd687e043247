/* No process overwrites another's trace. One that is still being written keeps its name, and the
 * newcomer takes a numbered one; a finished one is moved to a numbered name. Files are used through
 * syscall(), which is no cancellation point and which no program replaces. */
#include "runtime/destination.h"

#include "runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Clear of the low descriptors, which programs expect to get or redirect by number. */
enum { HIGH_DESCRIPTOR = 500, NUMBER_ROOM = 16 };
enum state { UNOPENED, OPEN, FAILED };

static char path[2 * PATH_MAX];
static int given_descriptor = -1, descriptor = -1;
static bool is_minimal, replaces, is_successor;
static enum state state;
static struct stat identity;

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void refuse(const char *name, const char *expected)
{
    complain("%s takes %s, not '%s'; no trace is written", name, expected, setting(name));
    state = FAILED;
}

void destination_configure(void)
{
    const char *name = setting("BOUGH_TRACE"), *number = setting("BOUGH_TRACE_FD");
    const char *format = setting("BOUGH_TRACE_FORMAT"), *replace = setting("BOUGH_TRACE_REPLACE");
    name = name ? name : "trace.bough";
    size_t used = *name != '/' && getcwd(path, PATH_MAX) ? strlen(path) : 0;
    snprintf(path + used, sizeof path - used, "%s%s", used ? "/" : "", name);
    replaces = replace && strcmp(replace, "0") != 0;
    is_minimal = format && strcasecmp(format, "halt") == 0;
    if (format && !is_minimal && strcasecmp(format, "bough") != 0)
        refuse("BOUGH_TRACE_FORMAT", "bough or halt");
    if (number) {
        char *end;
        long value = strtol(number, &end, 10);
        if (*end || value < 0 || value > INT_MAX)
            refuse("BOUGH_TRACE_FD", "a descriptor's number");
        given_descriptor = (int)value;
    }
}

bool destination_wants_minimal_trace(void)
{
    return is_minimal;
}

static int open_file(const char *name, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, name, flags | O_WRONLY | O_CLOEXEC, 0666);
}

/* These locks belong to a process, so a child does not inherit them. */
static bool is_held_by_another(int fd)
{
    struct flock whole = {.l_type = F_WRLCK};
    return fcntl(fd, F_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
}

/* Creates trace.1.bough, or the first such name that is free. */
static int create_numbered(char name[static sizeof path + NUMBER_ROOM])
{
    const char *dot = strrchr(path, '.'), *slash = strrchr(path, '/');
    const char *suffix = dot && (!slash || dot > slash + 1) ? dot : path + strlen(path);
    for (unsigned number = 1;; number++) {
        snprintf(name, sizeof path + NUMBER_ROOM, "%.*s.%u%s", (int)(suffix - path), path, number,
                 suffix);
        int fd = open_file(name, O_CREAT | O_EXCL);
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
}

static int claim_file(void)
{
    static char numbered[sizeof path + NUMBER_ROOM];
    for (;;) {
        struct stat status;
        bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
        if (is_successor)
            return is_special ? open_file("/dev/null", 0) : create_numbered(numbered);
        int fd = open_file(path, O_CREAT);
        if (fd < 0 || is_special)
            return fd;
        bool is_held = is_held_by_another(fd);
        if (!is_held &&
            (fstat(fd, &status) != 0 || status.st_size == 0 || (replaces && ftruncate(fd, 0) == 0)))
            return fd;
        int spare = create_numbered(numbered);
        bool moved = spare >= 0 && !is_held && rename(path, numbered) == 0;
        syscall(SYS_close, fd);
        if (!moved)
            return spare;
        syscall(SYS_close, spare);
    }
}

static void give_up(const char *reason)
{
    if (given_descriptor >= 0)
        complain("descriptor %d: cannot write the trace: %s; check BOUGH_TRACE_FD",
                 given_descriptor, reason);
    else
        complain("%s: cannot write the trace: %s; set BOUGH_TRACE to another path", path, reason);
    state = FAILED;
}

static void open_destination(void)
{
    if (given_descriptor >= 0 && (is_successor || is_held_by_another(given_descriptor)))
        given_descriptor = -1;
    int low = given_descriptor >= 0 ? given_descriptor : claim_file();
    if (low < 0 || fstat(low, &identity) != 0) {
        give_up(strerror(errno));
        return;
    }
    descriptor = fcntl(low, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (descriptor < 0)
        descriptor = fcntl(low, F_DUPFD_CLOEXEC, 0);
    state = OPEN;
    if (given_descriptor >= 0)
        return;
    /* Closing drops the lock, and another process may then take the file for an empty one. */
    syscall(SYS_close, low);
    struct stat status;
    if (S_ISREG(identity.st_mode) && (is_held_by_another(descriptor) ||
                                      (fstat(descriptor, &status) == 0 && status.st_size > 0))) {
        destination_close();
        open_destination();
    }
}

static bool is_still_open(void)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_dev == identity.st_dev &&
           status.st_ino == identity.st_ino;
}

/* The signal that a failed write raised must not reach the program. */
static void discard_signal(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    sigtimedwait(&one, NULL, &(struct timespec){0});
}

static void write_all(const char *next, size_t size)
{
    while (state == OPEN && size > 0) {
        long written = syscall(SYS_write, descriptor, next, size);
        if (written >= 0) {
            next += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            int cause = errno;
            if (cause == EPIPE || cause == EFBIG)
                discard_signal(cause == EPIPE ? SIGPIPE : SIGXFSZ);
            give_up(strerror(cause));
        }
    }
}

void destination_write(const void *bytes, size_t size)
{
    if (state == UNOPENED)
        open_destination();
    if (state == OPEN && !is_still_open())
        give_up("the program closed its descriptor");
    sigset_t before = block_signals();
    write_all(bytes, size);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void destination_close(void)
{
    if (state == OPEN && is_still_open())
        syscall(SYS_close, descriptor);
    state = state == FAILED ? FAILED : UNOPENED;
    is_successor = true;
}
