#include "cli/output_stream.h"

#include "base/memory.h"
#include "formats/guard.h"

static ssize_t write_bytes(void *context, const char *bytes, size_t size)
{
    struct output_stream *file = context;
    file->failed = file->failed || !output_write(&file->output, bytes, size, &file->error);
    return (ssize_t)size;
}

bool output_stream_open(struct output_stream *file, const char *path, struct bough_error *error)
{
    *file = (struct output_stream){0};
    if (!guard_output(path, OUTPUT_OTHER, error) || !output_open(&file->output, path, error))
        return false;
    file->stream = fopencookie(file, "w", (cookie_io_functions_t){.write = write_bytes});
    if (!file->stream)
        out_of_memory();
    return true;
}

bool output_stream_flush(struct output_stream *file, struct bough_error *error)
{
    fflush(file->stream);
    return !file->failed || fail(error, "%s", file->error.message);
}

void output_stream_close(struct output_stream *file)
{
    if (!file->stream)
        return;
    file->failed = true; /* Whatever is still buffered is not wanted. */
    fclose(file->stream);
    output_close(&file->output);
    file->stream = NULL;
}
