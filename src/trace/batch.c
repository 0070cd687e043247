#include "trace/batch.h"

#include "trace/catalog.h"

struct bough_batch batch_slice(const struct bough_batch *batch, size_t first, size_t count)
{
    struct bough_batch slice = *batch;
    slice.count = count;
    slice.events += first;
    slice.targets = batch->targets ? batch->targets + first : NULL;
    slice.distances = batch->distances ? batch->distances + first : NULL;
    if (first > 0) {
        slice.starts_stream = slice.starts_chunk = false;
        slice.instructions = 0;
    }
    return slice;
}

uint64_t batch_distance(const struct bough_batch *batch, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += batch->distances[i];
    return sum;
}

/* Makes room for `count` events, with the details that `like` has. */
static void reserve(struct batch_copy *copy, const struct bough_batch *like, size_t count)
{
    copy->batch.events = array_extend(&copy->events, count);
    copy->batch.targets = like->targets ? array_extend(&copy->targets, count) : NULL;
    copy->batch.distances = like->distances ? array_extend(&copy->distances, count) : NULL;
}

static void begin_as(struct batch_copy *copy, const struct bough_batch *batch)
{
    copy->batch = *batch;
    copy->batch.count = 0;
    copy->batch.call_stack = array_extend(&copy->call_stack, batch->call_depth);
    for (size_t i = 0; i < batch->call_depth; i++)
        copy->call_stack.items[i] = batch->call_stack[i];
}

void batch_copy_set(struct batch_copy *copy, const struct bough_batch *batch)
{
    begin_as(copy, batch);
    copy->batch.instructions = 0;
    batch_copy_append(copy, batch);
}

void batch_copy_append(struct batch_copy *copy, const struct bough_batch *batch)
{
    size_t at = copy->batch.count, count = batch->count;
    reserve(copy, batch, at + count);
    if (count > 0)
        memcpy(copy->events.items + at, batch->events, count * sizeof *batch->events);
    if (batch->targets)
        memcpy(copy->targets.items + at, batch->targets, count * sizeof *batch->targets);
    if (batch->distances)
        memcpy(copy->distances.items + at, batch->distances, count * sizeof *batch->distances);
    copy->batch.count += count;
    copy->batch.instructions += batch->instructions;
    copy->batch.sites = batch->sites;
    copy->batch.site_count = batch->site_count;
}

void batch_copy_narrow(struct batch_copy *copy, const struct bough_batch *batch, unsigned facts)
{
    begin_as(copy, batch);
    reserve(copy, batch, batch->count);
    size_t kept = 0;
    uint64_t distance = batch->starts_stream ? 0 : copy->pending_distance;
    for (size_t i = 0; i < batch->count; i++) {
        distance += batch->distances ? batch->distances[i] : 0;
        if (!facts_include(facts, &batch->sites[bough_event_site(batch->events[i])]))
            continue;
        if (batch->targets)
            copy->targets.items[kept] = batch->targets[i];
        if (batch->distances)
            copy->distances.items[kept] = (uint32_t)MIN(distance, UINT32_MAX);
        copy->events.items[kept++] = batch->events[i];
        distance = 0;
    }
    copy->pending_distance = distance;
    copy->batch.count = kept;
    copy->batch.targets = facts & BOUGH_TARGETS ? copy->batch.targets : NULL;
    copy->batch.distances = facts & BOUGH_INSTRUCTIONS ? copy->batch.distances : NULL;
}

void batch_copy_free(struct batch_copy *copy)
{
    free(copy->events.items);
    free(copy->distances.items);
    free(copy->targets.items);
    free(copy->call_stack.items);
}
