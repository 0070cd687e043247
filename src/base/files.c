#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { STEP = 64 << 10, LARGEST_FILE = 1 << 30 };

bool read_whole_file(const char *path, file_image *image, struct bough_error *error)
{
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : 1;
    while (got > 0 && image->count <= LARGEST_FILE) {
        size_t before = image->count;
        char *room = array_extend(image, before + STEP + 1) + before;
        got = TEMP_FAILURE_RETRY(read(fd, room, STEP));
        image->count = before + (size_t)MAX(got, 0);
    }
    if (got != 0)
        error_set(error, "%s: cannot read: %s; check the path", path,
                  got < 0 ? strerror(errno) : "it is over 1 GiB");
    if (fd >= 0)
        close(fd);
    return got == 0;
}
