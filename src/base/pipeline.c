#include "base/pipeline.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdint.h>

struct slot_state {
    size_t stage; /* The next to run. */
    bool is_busy;
};

/* Item N is in slot N modulo the count. */
struct pipeline {
    const struct pipeline_stage *stages;
    size_t stage_count, slot_count;
    void *context;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    struct slot_state *slots;
    uint64_t oldest, end; /* The first item that is not finished, and the first never to be. */
};

/* The oldest item whose next stage can run now, or `end`. */
static uint64_t ready_item(const struct pipeline *pipeline, bool is_caller)
{
    uint64_t limit = MIN(pipeline->end, pipeline->oldest + pipeline->slot_count);
    size_t slowest = pipeline->stage_count; /* The earliest stage of an older item. */
    for (uint64_t item = pipeline->oldest; item < limit; item++) {
        const struct slot_state *slot = &pipeline->slots[item % pipeline->slot_count];
        bool is_in_turn = pipeline->stages[slot->stage].is_parallel || slot->stage < slowest;
        if (!slot->is_busy && is_in_turn && (is_caller || slot->stage + 1 < pipeline->stage_count))
            return item;
        slowest = MIN(slowest, slot->stage);
    }
    return pipeline->end;
}

static void advance(struct pipeline *pipeline, uint64_t item)
{
    struct slot_state *slot = &pipeline->slots[item % pipeline->slot_count];
    slot->is_busy = true;
    pthread_mutex_unlock(&pipeline->lock);
    bool goes_on =
        pipeline->stages[slot->stage].run(pipeline->context, item % pipeline->slot_count);
    pthread_mutex_lock(&pipeline->lock);
    slot->is_busy = false;
    if (!goes_on) {
        pipeline->end = MIN(pipeline->end, item);
    } else if (++slot->stage == pipeline->stage_count) {
        slot->stage = 0;
        pipeline->oldest++;
    }
    pthread_cond_broadcast(&pipeline->changed);
}

static void work(struct pipeline *pipeline, bool is_caller)
{
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->oldest < pipeline->end) {
        uint64_t item = ready_item(pipeline, is_caller);
        if (item < pipeline->end)
            advance(pipeline, item);
        else
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    }
    pthread_mutex_unlock(&pipeline->lock);
}

static void *help(void *pipeline)
{
    work(pipeline, false);
    return NULL;
}

void pipeline_run(const struct pipeline_stage *stages, size_t stage_count, size_t slot_count,
                  unsigned helpers, void *context)
{
    if (helpers == 0) {
        for (size_t stage = 0; stages[stage].run(context, 0);)
            stage = (stage + 1) % stage_count;
        return;
    }
    struct pipeline pipeline = {.stages = stages,
                                .stage_count = stage_count,
                                .slot_count = slot_count,
                                .context = context,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER,
                                .slots = allocate(slot_count, sizeof *pipeline.slots),
                                .end = UINT64_MAX};
    /* The caller can do it all, so a thread that cannot be started only makes it slower. */
    pthread_t *threads = allocate(helpers, sizeof *threads);
    unsigned started = 0;
    while (started < helpers && pthread_create(&threads[started], NULL, help, &pipeline) == 0)
        started++;
    work(&pipeline, true);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
    free(pipeline.slots);
}
