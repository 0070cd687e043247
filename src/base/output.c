#include "base/output.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_temporary(struct output *output)
{
    char *resolved = realpath(output->path, NULL);
    output->destination = resolved ? resolved : copy_string(output->path);
    /* Not mkstemp: its mode 0600 would outlive the rename, and the umask cannot be read safely. */
    for (unsigned attempt = 0;; attempt++) {
        char *name = format_string("%s.%d-%u.tmp", output->destination, getpid(), attempt);
        int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0) {
            output->temporary = name;
            return fd;
        }
        free(name);
        if (errno != EEXIST)
            return -1;
    }
}

bool output_open(struct output *output, const char *path, struct bough_error *error)
{
    *output = (struct output){.fd = -1, .path = copy_string(path)};
    struct stat status;
    if (strcmp(path, "-") == 0)
        output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (*path == '\0' || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        output->fd = open(path, O_WRONLY | O_CLOEXEC);
    else
        output->fd = open_temporary(output);
    if (output->fd >= 0)
        return true;
    error_set(error, "%s: cannot write: %s; choose another output path", path, strerror(errno));
    output_close(output);
    return false;
}

bool output_write(struct output *output, const void *bytes, size_t size, struct bough_error *error)
{
    const char *next = bytes;
    while (size > 0) {
        ssize_t written = write(output->fd, next, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return fail(error, "%s: cannot write: %s; make room or choose another output path",
                        output->path, strerror(errno));
        next += written;
        size -= (size_t)written;
    }
    return true;
}

bool output_publish(struct output *output, struct bough_error *error)
{
    if (output->temporary && rename(output->temporary, output->destination) != 0)
        return fail(error, "%s: cannot replace: %s; choose another output path", output->path,
                    strerror(errno));
    free(output->temporary);
    output->temporary = NULL;
    return true;
}

void output_close(struct output *output)
{
    if (output->fd >= 0)
        close(output->fd);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->destination);
    free(output->path);
    *output = (struct output){.fd = -1};
}

bool would_replace(const char *output_path, const char *input_path)
{
    struct stat output, input;
    return strcmp(output_path, "-") != 0 && stat(output_path, &output) == 0 &&
           S_ISREG(output.st_mode) &&
           (strcmp(input_path, "-") == 0 ? fstat(STDIN_FILENO, &input)
                                         : stat(input_path, &input)) == 0 &&
           output.st_dev == input.st_dev && output.st_ino == input.st_ino;
}
