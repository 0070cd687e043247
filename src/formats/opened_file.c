#include "formats/opened_file.h"

#include "base/memory.h"
#include "base/output.h"
#include "base/scratch.h"
#include "formats/archives.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

char *holding_file(const char *path)
{
    char *file = copy_string(path);
    struct stat status;
    for (char *slash; stat(file, &status) != 0 && errno == ENOTDIR && (slash = strrchr(file, '/'));)
        *slash = '\0';
    return file;
}

static bool enter_member(struct opened_file *file, struct bough_error *error)
{
    struct input *input = &file->input;
    if (!is_archive(input))
        return fail_as(BOUGH_ERROR_NOT_FOUND, error,
                       "%s: %s is no folder or archive; check the path", file->name, file->path);
    const char *name = "";
    bool ok = push_archive(input, error);
    while (ok && name && strcmp(name, file->member) != 0)
        ok = next_member(input, &name, error);
    if (ok && !name)
        return fail_as(BOUGH_ERROR_NOT_FOUND, error,
                       "%s: the archive has no such member; check the name", file->name);
    return ok && input_unpack(input, error);
}

static bool open_input(struct opened_file *file, struct bough_error *error)
{
    struct input *input = &file->input;
    if (!input_open(input, file->fd, file->name, error) ||
        !input_want(input, INPUT_MAX_WANTED, error) ||
        (file->member && !enter_member(file, error)) || !input_want(input, INPUT_MAX_WANTED, error))
        return false;
    return input_available(input) > 0 ||
           fail_as(BOUGH_ERROR_CUT_SHORT, error, "%s: is empty; fetch or make the trace again",
                   file->name);
}

bool file_open(struct opened_file *file, const char *path, struct bough_error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    *file = (struct opened_file){.path = is_stdin ? NULL : holding_file(path),
                                 .name = copy_string(is_stdin ? "standard input" : path)};
    if (file->path && path[strlen(file->path)])
        file->member = copy_string(path + strlen(file->path) + 1);
    file->fd = file->path ? open(file->path, O_RDONLY | O_CLOEXEC)
                          : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return fail_in_system(error,
                              "%s: cannot read: %s; name a trace, or make one with bough record",
                              file->name, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return fail_as(BOUGH_ERROR_SYSTEM, error, "%s: is a directory; name the traces in it",
                       file->name);
    file->start = S_ISREG(status.st_mode) ? lseek(file->fd, 0, SEEK_CUR) : -1;
    return open_input(file, error);
}

void file_close(struct opened_file *file)
{
    input_close(&file->input);
    if (file->fd >= 0)
        close(file->fd);
    free(file->path);
    free(file->member);
    free(file->name);
    *file = (struct opened_file){.fd = -1};
}

bool file_rewind(struct opened_file *file, struct bough_error *error)
{
    if (file->start < 0)
        return fail_as(BOUGH_ERROR_USAGE, error,
                       "%s: a pipe can be read only once; save the trace to a file", file->name);
    input_close(&file->input);
    if (lseek(file->fd, file->start, SEEK_SET) < 0)
        return fail_in_system(error, "%s: cannot read it again: %s", file->name, strerror(errno));
    return open_input(file, error);
}

bool file_spool(struct opened_file *file, struct bough_error *error)
{
    struct output scratch = {.fd = open_scratch_file(NULL, error),
                             .path = "a scratch file in TMPDIR"};
    struct input *input = &file->input;
    /* What is saved of an archive must keep to the limit as well. */
    input->is_limited |= is_archive(input);
    bool ok = scratch.fd >= 0;
    while (ok && input_available(input) > 0) {
        ok = output_write(&scratch, input->next, input_available(input), error);
        input->next = input->end;
        ok = ok && input_want(input, 1, error);
    }
    ok = ok && input_drain(input, error);
    close(file->fd);
    free(file->member);
    file->member = NULL;
    file->fd = scratch.fd;
    file->start = 0;
    return ok && file_rewind(file, error);
}
