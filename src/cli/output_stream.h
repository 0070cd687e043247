/* A result file that is written through stdio, and takes its name only when whole. */
#ifndef BOUGH_CLI_OUTPUT_STREAM_H
#define BOUGH_CLI_OUTPUT_STREAM_H

#include "base/output.h"

#include <stdio.h>

/* A zeroed one is closed. An open one must stay in place. */
struct output_stream {
    struct output output;
    FILE *stream;
    bool failed;
    struct bough_error error;
};

/* For anything but a trace. The path is guarded; see formats/guard.h. */
bool output_stream_open(struct output_stream *file, const char *path, struct bough_error *error);
bool output_stream_flush(struct output_stream *file, struct bough_error *error);
/* Removes the file unless its output was published. */
void output_stream_close(struct output_stream *file);

#endif
