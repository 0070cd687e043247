#include "record/processes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The file begins "PID (NAME) STATE PARENT GROUP", and a name may hold anything. */
struct process_status process_status(pid_t pid)
{
    char path[32], text[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *next = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    if (fd >= 0)
        close(fd);
    struct process_status status = {.pid = pid};
    if (!next || strlen(next) < sizeof ") S 1 1" - 1)
        return status;
    status.state = next[2];
    status.parent = (pid_t)strtol(next + 3, &next, 10);
    status.group = (pid_t)strtol(next, NULL, 10);
    return status;
}

/* A pidfd, unlike a signal, can tell a zombie from a live process. */
bool process_has_exited(pid_t pid)
{
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (fd < 0)
        return kill(pid, 0) != 0 && errno == ESRCH;
    bool exited = poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) == 1;
    close(fd);
    return exited;
}

size_t signal_processes(int number, bool (*chooses)(struct process_status))
{
    size_t count = 0;
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        struct process_status status = pid > 0 ? process_status(pid) : (struct process_status){0};
        if (status.state && chooses(status) && !process_has_exited(pid))
            count += kill(pid, number) == 0;
    }
    if (folder)
        closedir(folder);
    return count;
}
