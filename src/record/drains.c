#include "record/recorder.h"

enum {
    /* Enough to pay for starting a thread. */
    BYTES_FOR_A_DRAIN = 512 << 10,
};

/* Selections count branches across threads, and the rest keep state of their own. */
static bool needs_order(const struct record_options *options)
{
    const struct selection *selection = &options->selection;
    return selection->start_at || selection->skip || selection->limit || options->memory ||
           options->caches || options->analysis;
}

/* A program's thread keeps less than one drain busy, so half of the cores are enough. */
void drains_open(struct recorder *recorder)
{
    struct drains *drains = &recorder->drains;
    size_t wanted = recorder->options->drains ? recorder->options->drains : available_cores() / 2;
    array_extend(&drains->list,
                 needs_order(recorder->options) ? 1 : MIN(MAX(wanted, 1), MAX_DRAINS));
    pthread_mutex_init(&drains->lock, NULL);
    for (size_t i = 0; i < drains->list.count; i++)
        drains->list.items[i] = (struct drain){
            .recorder = recorder, .compressor = encoder_new_compressor(&recorder->encoder)};
}

/* Streams may be added meanwhile, but none is closed. */
static void *take_streams(void *context)
{
    struct drain *drain = context;
    struct recorder *recorder = drain->recorder;
    drain_lock(drain);
    while (recorder->drains.next_stream < recorder->streams.count) {
        struct stream *stream = recorder->streams.items[recorder->drains.next_stream++];
        stream->drain = drain;
        for (uint32_t left = stream_backlog(recorder, stream); left > 0; left--)
            stream_read(recorder, stream);
        stream->drain = recorder->drains.list.items;
    }
    drain_unlock(drain);
    return NULL;
}

static size_t useful_drains(struct recorder *recorder)
{
    size_t streams = 0, bytes = 0;
    for (size_t i = 0; i < recorder->streams.count; i++) {
        const struct stream *stream = recorder->streams.items[i];
        size_t backlog = stream_backlog(recorder, stream);
        streams += backlog > 0;
        bytes += backlog * segment_size(stream->ring);
    }
    return MIN(MIN(streams, bytes / BYTES_FOR_A_DRAIN), recorder->drains.list.count);
}

bool drains_share_backlog(struct recorder *recorder)
{
    struct drains *drains = &recorder->drains;
    size_t count = drains->list.count > 1 ? useful_drains(recorder) : 1;
    if (count < 2)
        return false;
    drains->next_stream = 0;
    for (size_t i = 0; i < count; i++)
        drains->list.items[i].lock = &drains->lock;
    for (size_t i = 1; i < count; i++)
        task_start(&drains->list.items[i].task, take_streams, &drains->list.items[i]);
    take_streams(drains->list.items);
    for (size_t i = 1; i < count; i++)
        task_await(&drains->list.items[i].task);
    drains->list.items[0].lock = NULL;
    return true;
}

void drains_settle(struct recorder *recorder)
{
    for (size_t i = 0; i < recorder->drains.list.count; i++)
        transit_table_clear(&recorder->drains.list.items[i].transits, &recorder->encoder);
}

void drains_close(struct recorder *recorder)
{
    drains_settle(recorder);
    for (size_t i = 0; i < recorder->drains.list.count; i++)
        ZSTD_freeCCtx(recorder->drains.list.items[i].compressor);
    free(recorder->drains.list.items);
    pthread_mutex_destroy(&recorder->drains.lock);
}
