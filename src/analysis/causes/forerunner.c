#include "analysis/causes/forerunner.h"

/* Of the caller's, to fill the tables. */
enum { WARMING_WINDOWS = 4 };

static bool take_batch(void *context, const struct bough_batch *batch)
{
    struct forerunner *ahead = context;
    uint8_t *missed = array_extend(&ahead->missed, batch->count), *end = missed + batch->count;
    ahead->model->run(ahead->model, batch, missed);
    ahead->has_arrived |= batch->chunk == ahead->first_chunk;
    if (!ahead->has_arrived)
        return true;
    for (const uint8_t *miss = missed; (miss = memchr(miss, 1, (size_t)(end - miss))); miss++)
        *array_push(&ahead->misses) = ahead->events + (uint64_t)(miss - missed);
    ahead->events += batch->count;
    return true;
}

/* The caller reads the same chunks, and so meets any damage itself. */
static void *run_ahead(void *context)
{
    struct forerunner *ahead = context;
    struct bough_error error;
    const struct bough_summary *summary = bough_reader_summary(ahead->subject.reader);
    if (ahead->model->begin_trace(ahead->model, summary, ahead->subject.name, &error))
        subject_scan(&ahead->subject, &ahead->scan, &error);
    return NULL;
}

void forerunner_start(struct forerunner *ahead, const struct subject *subject,
                      const struct scan *scan, size_t first)
{
    size_t start = first - MIN(first, WARMING_WINDOWS);
    *ahead =
        (struct forerunner){.subject = {subject->name, subject->reader, .filter = subject->filter},
                            .scan = {scan->facts, scan->chunks + start, scan->chunk_count - start,
                                     take_batch, .context = ahead},
                            .model = core_model_open(),
                            .first_chunk = scan->chunks[first]};
    task_start(&ahead->task, run_ahead, ahead);
}

void forerunner_tell(struct forerunner *ahead, size_t count, uint8_t *missed)
{
    task_await(&ahead->task);
    memset(missed, 0, count);
    while (ahead->misses_told < ahead->misses.count &&
           ahead->misses.items[ahead->misses_told] < ahead->events_told + count)
        missed[ahead->misses.items[ahead->misses_told++] - ahead->events_told] = 1;
    ahead->events_told += count;
}

void forerunner_free(struct forerunner *ahead)
{
    task_await(&ahead->task);
    if (ahead->model)
        ahead->model->close(ahead->model);
    free(ahead->missed.items);
    free(ahead->misses.items);
}
