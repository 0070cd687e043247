/* Counts which acyclic path follows which, on the compiler's graphs. */
#ifndef BOUGH_ANALYSIS_CORRELATION_SUCCESSIONS_H
#define BOUGH_ANALYSIS_CORRELATION_SUCCESSIONS_H

#include "analysis/correlation/traced_code.h"

/* A zeroed one is empty. */
struct succession_counter {
    struct interner trails; /* A shorter trail plus 1, or 0; and an edge. */
    struct interner pairs;  /* A function and two trails. */
    ARRAY(uint64_t) counts;
};

/* One call's progress. A zeroed one stands at the entry. */
struct path_cursor {
    uint32_t block;
    uint32_t trail, last_path; /* Each plus 1, or 0. */
    bool is_lost;              /* Until the next path begins. */
};

/* Control leaves `block` by its edge number `way`. Blocks that only lead on are filled in. */
void successions_take(struct succession_counter *counter, const struct traced_function *function,
                      struct path_cursor *cursor, uint32_t block, uint32_t way);
/* Adds the rows to the profile, and frees the counter. */
void successions_finish(struct succession_counter *counter, struct profile *profile);

#endif
