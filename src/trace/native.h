/* Opening bough's own format, which docs/trace-format.md defines. */
#ifndef BOUGH_TRACE_NATIVE_H
#define BOUGH_TRACE_NATIVE_H

#include "trace/source.h"

/* Whether a file that starts with these bytes is a native trace, of any version. */
bool native_recognise(const void *start, size_t size);

/* Takes over `fd`, a seekable file whose trace starts at offset 0, even on failure. */
struct bough_reader *native_open(int fd, const char *name, unsigned flags,
                                 struct bough_error *error);

#endif
