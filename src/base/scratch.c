#include "base/scratch.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 4 };

static const char *parent_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static char *new_pattern(void)
{
    return format_string("%s/bough-XXXXXX", parent_folder());
}

static void explain_failure(const char *kind, struct bough_error *error)
{
    fail_as(BOUGH_ERROR_SYSTEM, error,
            "%s: cannot make a scratch %s: %s; set TMPDIR to a writable folder", parent_folder(),
            kind, strerror(errno));
}

int open_scratch_file(char **path, struct bough_error *error)
{
    char *name = new_pattern();
    int fd = mkostemp(name, O_CLOEXEC);
    if (fd >= 0 && path) {
        *path = name;
        return fd;
    }
    if (fd >= 0)
        unlink(name);
    else
        explain_failure("file", error);
    free(name);
    return fd;
}

char *make_scratch_folder(struct bough_error *error)
{
    char *path = new_pattern();
    if (mkdtemp(path))
        return path;
    explain_failure("folder", error);
    free(path);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void remove_scratch_folder(char *path)
{
    if (path)
        nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(path);
}
