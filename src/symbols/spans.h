/* Address ranges that may nest, and the innermost one around an address. */
#ifndef BOUGH_SYMBOLS_SPANS_H
#define BOUGH_SYMBOLS_SPANS_H

#include "base/memory.h"

#include <stdint.h>

struct span {
    uint64_t start, end;
    uint32_t owner;     /* An index into the caller's own array. */
    uint32_t priority;  /* Of spans that start together, the highest wins. */
    uint32_t enclosing; /* 1 + the index of the last earlier span that is still open at `start`. */
};

/* A zeroed one is empty. Add, then sort, then search; free `list.items`. */
struct spans {
    ARRAY(struct span) list;
};

void spans_add(struct spans *spans, uint64_t start, uint64_t end, size_t owner, uint32_t priority);
void spans_sort(struct spans *spans);
/* The span that starts last among those around the address, or NULL. */
const struct span *spans_find(const struct spans *spans, uint64_t address);

#endif
