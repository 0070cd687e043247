/* Items that go through stages in a ring of slots, on several threads, and come out in order. */
#ifndef BOUGH_BASE_PIPELINE_H
#define BOUGH_BASE_PIPELINE_H

#include <stdbool.h>
#include <stddef.h>

struct pipeline_stage {
    /* Returns false to end the pipeline before this item. Earlier items still finish. */
    bool (*run)(void *context, size_t slot);
    bool is_parallel; /* Otherwise it takes the items one at a time, in order. */
};

/* The first stage makes the items, and the last always runs on the caller's thread. Neither is
 * parallel. Up to `helpers` more threads share the work; with none, only slot 0 is used. */
void pipeline_run(const struct pipeline_stage *stages, size_t stage_count, size_t slot_count,
                  unsigned helpers, void *context);

#endif
