/* Puts a foreign format's decoder behind <bough/reader.h>. */
#ifndef BOUGH_FORMATS_FOREIGN_H
#define BOUGH_FORMATS_FOREIGN_H

#include "formats/decoder.h"
#include "trace/source.h"

struct opened_file {
    int fd;
    const char *path; /* NULL for standard input. */
    const char *name; /* For messages. */
    int64_t start;    /* Where the trace starts in the file; -1 if it cannot be read again. */
    struct input input;
};

/* Takes over the file's descriptor and input, even on failure. */
struct bough_reader *foreign_open(const struct format *format, struct opened_file *file,
                                  struct bough_error *error);

/* The share of its file that a foreign trace's pass has read; negative if that is not known. */
double foreign_progress(const struct bough_reader *reader);

#endif
