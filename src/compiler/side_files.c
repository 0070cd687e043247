#include "compiler/side_files.h"

#include "base/files.h"
#include "base/output.h"

#include <stdio.h>

bool file_is_empty(const char *path)
{
    struct stat status;
    return stat(path, &status) != 0 || status.st_size == 0;
}

void replay_log(const char *path)
{
    struct bough_error ignored;
    if (!file_is_empty(path))
        copy_replacing(path, "/dev/stderr", NULL, NULL, &ignored);
}

bool copy_replacing(const char *from, const char *to, const char *old, const char *new,
                    struct bough_error *error)
{
    file_image image = {0};
    struct output output = {.fd = -1};
    bool ok = read_whole_file(from, &image, error) && output_open(&output, to, error);
    for (size_t done = 0; ok && done < image.count;) {
        const char *next = image.items + done;
        const char *found = old ? memmem(next, image.count - done, old, strlen(old)) : NULL;
        size_t size = found ? (size_t)(found - next) : image.count - done;
        ok = output_write(&output, next, size, error) &&
             (!found || output_write(&output, new, strlen(new), error));
        done += size + (found ? strlen(old) : 0);
    }
    ok = ok && output_publish(&output, error);
    output_close(&output);
    free(image.items);
    return ok;
}
