#include "harness.h"

#include "base/memory.h"
#include "report/render/render.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

const char *file_holding(const void *bytes, size_t size)
{
    static int fd;
    static char *path;
    if (!path) {
        fd = memfd_create("input", 0);
        path = format_string("/proc/self/fd/%d", fd);
    }
    if (ftruncate(fd, 0) != 0 || pwrite(fd, bytes, size, 0) != (ssize_t)size)
        abort();
    return path;
}

FILE *nowhere(void)
{
    static FILE *stream;
    if (!stream)
        stream = fopen("/dev/null", "w");
    return stream;
}

uint32_t choice_for(const uint8_t *bytes, size_t size)
{
    return (uint32_t)crc32_z(0, bytes, size);
}

struct table *table_for(uint32_t choice)
{
    return render_open(nowhere(),
                       &(struct render_options){choice % (FORMAT_JSON + 1), DEFAULT_TOP});
}

void close_table(struct table *table)
{
    struct bough_error error;
    if (!render_close(table, &error))
        abort();
}

void check_refusal(const struct bough_error *error)
{
    size_t length = strnlen(error->message, sizeof error->message);
    if (length == 0 || length == sizeof error->message)
        abort();
}
