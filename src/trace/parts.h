/* The named parts of a run, which a program's markers made. */
#ifndef BOUGH_TRACE_PARTS_H
#define BOUGH_TRACE_PARTS_H

#include "trace/encoder.h"
#include "trace/stream_spans.h"

struct part {
    char *name;
    span_list spans; /* In order and apart, once loaded or written. */
};

/* Zeroed, it is empty. */
struct parts {
    ARRAY(struct part) list; /* In the order in which they were first dumped. */
};

/* Free them whether or not this succeeds. */
bool parts_load(struct parts *parts, const struct bough_reader *reader, struct bough_error *error);
/* What it writes takes the place of any parts written before. */
void parts_write(struct parts *parts, struct encoder *encoder);
void parts_free(struct parts *parts);

/* NULL if there is none. */
const struct part *parts_find(const struct parts *parts, const char *name);

#endif
