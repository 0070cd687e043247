/* What bough's own commands may ask of bough_reader_open beyond <bough/reader.h>. */
#ifndef BOUGH_FORMATS_OPEN_H
#define BOUGH_FORMATS_OPEN_H

#include <bough/reader.h>

/* An open flag: copy a pipe to a scratch file, so that any trace can have several passes. */
enum { OPEN_REREADABLE = 1 << 16 };

/* Whether a file starts as a trace of any format does. */
bool holds_trace(const char *path);

#endif
