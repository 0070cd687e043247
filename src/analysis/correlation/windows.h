/* Counts windows of history with one probe for each edge. A history is a state: a number for its
 * last edges. */
#ifndef BOUGH_ANALYSIS_CORRELATION_WINDOWS_H
#define BOUGH_ANALYSIS_CORRELATION_WINDOWS_H

#include "analysis/correlation/profile.h"

struct window_step {
    uint64_t count;
    uint32_t next;
};

/* Set `depth` and `kind`, and zero the rest. */
struct window_counter {
    uint32_t depth;
    enum row_kind kind;
    struct interner states; /* A function, and then edges. */
    struct interner pairs;  /* A state and an edge. */
    ARRAY(struct window_step) steps;
};

/* The state of a call that has just begun, or of one whose history is unknown. */
uint32_t windows_start(struct window_counter *counter, uint32_t function, bool is_known);
/* Counts an edge, and returns the state after it. */
uint32_t windows_take(struct window_counter *counter, uint32_t state, uint32_t edge);
/* Adds the rows to the profile, and frees the counter. */
void windows_finish(struct window_counter *counter, struct profile *profile);

#endif
