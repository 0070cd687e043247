/* Sinks that write a table as text, CSV, JSON or Markdown. */
#ifndef BOUGH_REPORT_RENDER_RENDER_H
#define BOUGH_REPORT_RENDER_RENDER_H

#include "base/error.h"
#include "base/table.h"

#include <stdio.h>

enum table_format { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON, FORMAT_MARKDOWN };

enum { DEFAULT_TOP = 20 };

struct render_options {
    enum table_format format;
    uint64_t top; /* Rows of text in each group; 0 for all. */
};

/* Nothing is written before the first row or remark, so a command that fails early prints no
 * half of a result. A table without columns has its summary as its one line of CSV. */
struct table *render_open(FILE *out, const struct render_options *options);
/* Finishes and frees the table. Fails if anything could not be written. */
bool render_close(struct table *table, struct bough_error *error);
/* Frees the table of a command that failed, and writes no more. */
void render_abandon(struct table *table);

/* Flushes a stream, and fails if any write to it has. */
bool finish_stream(FILE *out, struct bough_error *error);

#endif
