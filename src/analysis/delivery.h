/* The end of a pass: follows the call stack, cuts batches at the borders of spans and regions, and
 * hands the slices to the consumers. */
#ifndef BOUGH_ANALYSIS_DELIVERY_H
#define BOUGH_ANALYSIS_DELIVERY_H

#include "analysis/pass.h"
#include "trace/batch.h"

/* Set the first two, and zero the rest. */
struct delivery {
    struct pass *pass;
    unsigned facts; /* Those that the batches have. */

    bool stack_is_behind;
    ARRAY(struct whereabouts) places;
    ARRAY(struct batch_copy) narrowed; /* By consumer. */
    size_t contexts_kept;              /* By the last pruning. */
    uint64_t clock;                    /* In the stream's instructions. */
    size_t span;                       /* The first that has not ended. */
    uint32_t delivered_thread, thread_delivered_aside;
    bool has_gap;
    uint64_t resumes_at;
};

/* `whole` has a batch, whether events before it were not read, and what the model found. Returns
 * false if a consumer wants no more. */
bool deliver(struct delivery *delivery, struct slice whole, bool is_measured);
/* Comes first, and may run beside `deliver` of an earlier slice. */
void deliver_aside(struct delivery *delivery, struct slice whole);
void delivery_free(struct delivery *delivery);

#endif
