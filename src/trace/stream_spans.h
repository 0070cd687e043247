/* Stretches of threads, on the clocks of their instructions. */
#ifndef BOUGH_TRACE_STREAM_SPANS_H
#define BOUGH_TRACE_STREAM_SPANS_H

#include "base/memory.h"

#include <stdint.h>

/* Of one thread: its instructions after the first `from`, up to `to`. */
struct stream_span {
    uint32_t thread;
    uint64_t from, to;
};

typedef ARRAY(struct stream_span) span_list;

/* Puts them in order, and joins those that touch. */
void span_list_merge(span_list *spans);
/* Keeps what `other` holds too. Both must be merged. */
void span_list_intersect(span_list *spans, const span_list *other);

#endif
