/* Parts and copies of batches. */
#ifndef BOUGH_TRACE_BATCH_H
#define BOUGH_TRACE_BATCH_H

#include "base/memory.h"

#include <bough/trace.h>

/* Events `first` to `first + count`. Only the slice that starts at 0 has the batch's start and its
 * instructions. */
struct bough_batch batch_slice(const struct bough_batch *batch, size_t first, size_t count);

/* The instructions up to the first `count` events of a batch that has distances. */
uint64_t batch_distance(const struct bough_batch *batch, size_t count);

/* Where the code after event `index` begins, or 0 if that is unknown. */
static inline uint64_t batch_successor(const struct bough_batch *batch, size_t index)
{
    const struct bough_site *site = &batch->sites[bough_event_site(batch->events[index])];
    if (!bough_event_taken(batch->events[index]))
        return site->pc + MAX(site->length, 1);
    return batch->targets ? batch->targets[index] : site->target;
}

/* A batch with storage of its own. Zeroed, it is empty. */
struct batch_copy {
    struct bough_batch batch;
    ARRAY(uint32_t) events, distances;
    ARRAY(uint64_t) targets;
    ARRAY(uint32_t) call_stack;
    uint64_t pending_distance; /* Of events that were left out since the last that was kept. */
};

void batch_copy_set(struct batch_copy *copy, const struct bough_batch *batch);
/* `batch` goes on where the copy ends. */
void batch_copy_append(struct batch_copy *copy, const struct bough_batch *batch);
/* Sets the copy to what a pass that asked only for `facts` would have given. */
void batch_copy_narrow(struct batch_copy *copy, const struct bough_batch *batch, unsigned facts);
void batch_copy_free(struct batch_copy *copy);

#endif
