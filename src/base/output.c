#include "base/output.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, NEW_MODE = 0666, PERMISSION_BITS = 0777 };

/* The descriptor that a path stands for, or -1. */
static int named_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        size_t length = strlen(folders[i]);
        if (strncmp(path, folders[i], length) != 0)
            continue;
        char *end;
        long number = strtol(path + length, &end, 10);
        return end > path + length && !*end && number <= INT_MAX ? (int)number : -1;
    }
    return -1;
}

static bool is_written_directly(const char *path)
{
    struct stat status;
    return named_descriptor(path) >= 0 || !*path || path[strlen(path) - 1] == '/' ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

/* `name` in the folder that holds `path`. */
static char *path_beside(const char *path, const char *name)
{
    char *copy = copy_string(path), *joined = format_string("%s/%s", dirname(copy), name);
    free(copy);
    return joined;
}

/* Unlike realpath, it follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
    char *current = copy_string(path), target[PATH_MAX];
    for (int i = 0; i < MOST_LINKS; i++) {
        ssize_t length = readlink(current, target, sizeof target - 1);
        if (length < 0)
            break;
        target[length] = '\0';
        char *next = *target == '/' ? copy_string(target) : path_beside(current, target);
        free(current);
        current = next;
    }
    return current;
}

char *output_destination(const char *path)
{
    if (is_written_directly(path))
        return NULL;
    char *file = follow_links(path), *parent = path_beside(file, ".");
    char *folder = realpath(parent, NULL);
    char *destination = folder ? format_string("%s/%s", folder, basename(file)) : NULL;
    free(folder);
    free(parent);
    free(file);
    return destination;
}

static char *temporary_name(const char *destination, unsigned attempt)
{
    char name[64];
    snprintf(name, sizeof name, ".bough-%d-%u.tmp", getpid(), attempt);
    return path_beside(destination, name);
}

/* trace.1.bough and so on, as instrumented programs name theirs. */
static char *numbered_name(const char *destination, unsigned attempt)
{
    const char *name = strrchr(destination, '/') + 1, *dot = strrchr(name, '.');
    const char *suffix = dot && dot > name ? dot : name + strlen(name);
    return format_string("%.*s.%u%s", (int)(suffix - destination), destination, attempt + 1,
                         suffix);
}

/* While a temporary name exists, no signal may end the process. */
static sigset_t block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

static int open_and_unlink(const char *destination)
{
    sigset_t before = block_signals();
    int fd = -1;
    errno = EEXIST;
    for (unsigned attempt = 0; fd < 0 && errno == EEXIST; attempt++) {
        char *name = temporary_name(destination, attempt);
        fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, NEW_MODE);
        if (fd >= 0)
            unlink(name);
        free(name);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return fd;
}

static int open_nameless(const char *destination, struct stat *old)
{
    if (stat(destination, old) != 0 && errno != ENOENT)
        return -1; /* Such as a name that is too long. */
    char *folder = path_beside(destination, ".");
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, NEW_MODE);
    free(folder);
    /* NFS, for one, has no O_TMPFILE. */
    return fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR) ? open_and_unlink(destination) : fd;
}

static bool fail_to_open(const char *path, struct bough_error *error)
{
    return fail_in_system(error, "%s: cannot write: %s; choose another output path", path,
                          strerror(errno));
}

bool output_open(struct output *output, const char *path, struct bough_error *error)
{
    *output = (struct output){.fd = -1, .path = copy_string(path)};
    int descriptor = named_descriptor(path);
    if (descriptor >= 0)
        output->fd = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    else if (is_written_directly(path))
        output->fd = open(path, O_WRONLY | O_CLOEXEC);
    else if ((output->destination = output_destination(path)))
        output->fd = open_nameless(output->destination, &output->old);
    if (output->fd >= 0)
        return true;
    fail_to_open(path, error);
    output_close(output);
    return false;
}

bool output_probe(const char *path, struct bough_error *error)
{
    struct stat status;
    if (named_descriptor(path) < 0 && stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return eaccess(path, W_OK) == 0 || fail_to_open(path, error);
    struct output output;
    bool opened = output_open(&output, path, error);
    output_close(&output);
    return opened;
}

static bool fail_to_write(const struct output *output, struct bough_error *error)
{
    return fail_in_system(error, "%s: cannot write: %s; make room or choose another output path",
                          output->path, strerror(errno));
}

static bool check_size(const struct output *output, struct bough_error *error)
{
    struct stat status;
    return !output->is_published || fstat(output->fd, &status) != 0 ||
           (uint64_t)status.st_size == output->size ||
           fail_as(BOUGH_ERROR_SYSTEM, error,
                   "%s: something else wrote to it meanwhile; choose another output path",
                   output->path);
}

bool output_write(struct output *output, const void *bytes, size_t size, struct bough_error *error)
{
    if (size > 0 && !check_size(output, error))
        return false;
    for (const char *next = bytes; size > 0;) {
        ssize_t written = write(output->fd, next, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return fail_to_write(output, error);
        next += written;
        size -= (size_t)written;
        output->size += (size_t)written;
    }
    return true;
}

/* A network file system reports a full disk when any descriptor of the file is closed. */
static bool survives_close(int fd)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && (close(copy) == 0 || errno == EINTR);
}

/* The output goes on in the copy. */
static bool copy_as(struct output *output, const char *name)
{
    struct stat status;
    int copy = fstat(output->fd, &status) != 0 ? -1
                                               : open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                                                      status.st_mode & PERMISSION_BITS);
    if (copy < 0)
        return false;
    fchmod(copy, status.st_mode & PERMISSION_BITS);
    off_t offset = 0;
    while (offset < status.st_size &&
           sendfile(copy, output->fd, &offset, (size_t)(status.st_size - offset)) > 0)
        continue;
    bool is_whole = offset == status.st_size && survives_close(copy);
    int cause = errno;
    if (!is_whole)
        unlink(name);
    close(is_whole ? output->fd : copy);
    output->fd = is_whole ? copy : output->fd;
    errno = cause;
    return is_whole;
}

/* Gives the file the first free name of a series, which is returned; or NULL. Only a file from
 * O_TMPFILE can be linked, and only once. */
static char *take_free_name(struct output *output, char *(*series)(const char *, unsigned))
{
    char self[64];
    snprintf(self, sizeof self, "/proc/self/fd/%d", output->fd);
    for (unsigned attempt = 0;; attempt++) {
        char *name = series(output->destination, attempt);
        if (linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ||
            (errno != EEXIST && copy_as(output, name)))
            return name;
        free(name);
        if (errno != EEXIST)
            return NULL;
    }
}

static void inherit_mode(const struct output *output)
{
    struct stat old;
    if (stat(output->destination, &old) != 0)
        return;
    /* If it must change group, the new one gets no more than others had. */
    if (fchown(output->fd, old.st_uid, old.st_gid) != 0 &&
        fchown(output->fd, (uid_t)-1, old.st_gid) != 0)
        old.st_mode &= ~(mode_t)S_IRWXG | (old.st_mode & S_IRWXO) << 3;
    fchmod(output->fd, old.st_mode & PERMISSION_BITS);
}

static bool name_was_taken(const struct output *output)
{
    struct stat now;
    const struct stat *old = &output->old;
    return stat(output->destination, &now) == 0 &&
           (now.st_ino != old->st_ino || now.st_size != old->st_size ||
            now.st_mtim.tv_sec != old->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != old->st_mtim.tv_nsec);
}

static bool take_name(struct output *output, struct bough_error *error)
{
    inherit_mode(output);
    sigset_t before = block_signals();
    char *temporary = take_free_name(output, temporary_name);
    output->is_published = temporary && rename(temporary, output->destination) == 0;
    if (!output->is_published)
        fail_to_open(output->path, error);
    if (!output->is_published && temporary)
        unlink(temporary);
    free(temporary);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return output->is_published;
}

static bool check_name(struct output *output, struct bough_error *error)
{
    struct stat own, named;
    bool exists = stat(output->destination, &named) == 0;
    if (fstat(output->fd, &own) != 0 ||
        (exists && own.st_dev == named.st_dev && own.st_ino == named.st_ino))
        return check_size(output, error);
    if (!exists)
        return fail_as(BOUGH_ERROR_SYSTEM, error,
                       "%s: was %s while it was being written; choose another output path",
                       output->path, own.st_nlink > 0 ? "moved" : "removed");
    char *refuge = take_free_name(output, numbered_name);
    fail_as(BOUGH_ERROR_SYSTEM, error,
            "%s: another file took its name while it was being written; %s%s", output->path,
            refuge ? "it is kept as " : "choose another output path", refuge ? refuge : "");
    free(refuge);
    return false;
}

bool output_publish(struct output *output, struct bough_error *error)
{
    if (!survives_close(output->fd))
        return fail_to_write(output, error);
    if (!output->destination)
        return true;
    if (output->is_published || name_was_taken(output))
        return check_name(output, error);
    /* A file must not give way to one that a crash could still empty. */
    if (output->old.st_size > 0 && fdatasync(output->fd) != 0 && errno != EINVAL)
        return fail_to_write(output, error);
    return take_name(output, error);
}

bool output_publish_early(struct output *output, struct bough_error *error)
{
    return !output->destination || name_was_taken(output) || take_name(output, error);
}

void output_close(struct output *output)
{
    if (output->fd >= 0)
        close(output->fd);
    free(output->destination);
    free(output->path);
    *output = (struct output){.fd = -1};
}
