/* What bough's own commands may ask of bough_reader_open beyond <bough/reader.h>. */
#ifndef BOUGH_FORMATS_OPEN_H
#define BOUGH_FORMATS_OPEN_H

#include "base/memory.h"

#include <bough/reader.h>

/* An open flag: copy a pipe to a scratch file, so that any trace can have several passes. */
enum { OPEN_REREADABLE = 1 << 16 };

typedef ARRAY(char *) name_list;

/* Appends the path, or ARCHIVE/MEMBER for each trace if it is an archive of several. */
bool list_traces(const char *path, const char *format, name_list *paths, struct bough_error *error);
void name_list_free(name_list *names);

/* Whether a file starts as a trace of any format does. */
bool holds_trace(const char *path);

#endif
