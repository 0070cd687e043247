/* A pass over a native trace. Its chunks are dealt round-robin to workers, each decoding into a
 * short queue, and the caller takes from the workers in turn. Without threads it is the one worker
 * itself.
 */
#include "base/error.h"
#include "trace/decoder.h"

#include <inttypes.h>

enum {
    MAX_WORKERS = 4,
    QUEUE_LENGTH = 4,
    /* Small enough for the nearest caches; but a hand-over between threads costs microseconds. */
    OWN_BATCH_EVENTS = 4096,
    HANDED_BATCH_EVENTS = 65536,
};

struct worker {
    struct native_pass *pass;
    struct decoder decoder;
    size_t next_turn; /* Its next place in the pass's list of chunks. */
    bool inside_chunk;

    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock; /* Guards the counts and flags below. */
    pthread_cond_t changed;
    uint64_t filled, released;
    bool failed, cancelled;
    struct bough_error error;
    struct decoded queue[QUEUE_LENGTH];
};

struct native_pass {
    struct bough_pass base;
    ARRAY(uint64_t) chunks;
    size_t turn;
    struct worker *lent; /* The worker whose oldest batch the caller holds. */
    uint32_t thread;
    uint64_t tail, instructions_next;
    size_t worker_count;
    struct worker workers[MAX_WORKERS];
};

static bool decode_next(struct worker *worker, struct decoded *out)
{
    if (!worker->inside_chunk &&
        !decoder_start(&worker->decoder, worker->pass->chunks.items[worker->next_turn],
                       &worker->error))
        return false;
    if (!decoder_fill(&worker->decoder, out, &worker->error))
        return false;
    worker->inside_chunk = !out->ends_chunk;
    if (out->ends_chunk)
        worker->next_turn += worker->pass->worker_count;
    return true;
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    pthread_mutex_lock(&worker->lock);
    while (!worker->cancelled && !worker->failed &&
           worker->next_turn < worker->pass->chunks.count) {
        if (worker->filled - worker->released == QUEUE_LENGTH) {
            pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        pthread_mutex_unlock(&worker->lock);
        bool decoded = decode_next(worker, &worker->queue[worker->filled % QUEUE_LENGTH]);
        pthread_mutex_lock(&worker->lock);
        worker->failed = !decoded;
        worker->filled += decoded;
        pthread_cond_signal(&worker->changed);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

static struct decoded *borrow_batch(struct worker *worker)
{
    if (!worker->has_thread) {
        worker->failed = worker->failed || !decode_next(worker, &worker->queue[0]);
        return worker->failed ? NULL : &worker->queue[0];
    }
    pthread_mutex_lock(&worker->lock);
    while (worker->filled == worker->released && !worker->failed)
        pthread_cond_wait(&worker->changed, &worker->lock);
    bool ready = worker->filled > worker->released;
    pthread_mutex_unlock(&worker->lock);
    worker->pass->lent = ready ? worker : NULL;
    return ready ? &worker->queue[worker->released % QUEUE_LENGTH] : NULL;
}

static void release_batch(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    worker->released++;
    bool has_room = worker->filled - worker->released <= QUEUE_LENGTH / 2;
    pthread_mutex_unlock(&worker->lock);
    if (has_room)
        pthread_cond_signal(&worker->changed);
}

/* Completes what a decoder cannot know without the batch before. */
static void join_batch(struct native_pass *pass, struct decoded *decoded)
{
    struct bough_batch *batch = &decoded->batch;
    batch->starts_stream = batch->thread != pass->thread;
    pass->thread = batch->thread;
    if (batch->starts_chunk) {
        if (batch->starts_stream || batch->instructions_before != pass->instructions_next)
            pass->tail = 0;
        pass->instructions_next = batch->instructions_before;
    }
    pass->instructions_next += batch->instructions;
    if (batch->distances && batch->count > 0) {
        decoded->distances[0] = (uint32_t)MIN(decoded->distances[0] + pass->tail, UINT32_MAX);
        pass->tail = 0;
    }
    pass->tail += decoded->tail;
}

bool native_next_batch(struct bough_pass *base, const struct bough_batch **batch,
                       struct bough_error *error)
{
    struct native_pass *pass = (struct native_pass *)base;
    if (pass->lent)
        release_batch(pass->lent);
    pass->lent = NULL;
    if (pass->turn == pass->chunks.count)
        return true;
    struct worker *worker = &pass->workers[pass->turn % pass->worker_count];
    struct decoded *decoded = borrow_batch(worker);
    if (!decoded) {
        *error = worker->error;
        return false;
    }
    join_batch(pass, decoded);
    pass->turn += decoded->ends_chunk;
    *batch = &decoded->batch;
    return true;
}

static int by_thread(const void *left, const void *right, void *chunks)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    const struct bough_chunk *table = chunks;
    if (table[a].thread != table[b].thread)
        return table[a].thread < table[b].thread ? -1 : 1;
    return (a > b) - (a < b);
}

static bool list_chunks(struct native_pass *pass, const struct bough_reader *reader,
                        const struct bough_pass_options *options, struct bough_error *error)
{
    const struct catalog *catalog = &reader->catalog;
    size_t candidates = options->chunks ? options->chunk_count : catalog->chunks.count;
    for (size_t i = 0; i < candidates; i++) {
        uint64_t chunk = options->chunks ? options->chunks[i] : i;
        if (chunk >= catalog->chunks.count)
            return fail_as(BOUGH_ERROR_USAGE, error,
                           "%s: has no chunk %" PRIu64 "; ask bough_reader_chunk", reader->name,
                           chunk);
        const struct bough_stream *stream =
            &catalog->streams.items[catalog->chunks.items[chunk].thread - 1];
        if ((!options->thread || options->thread == stream->thread) &&
            (!options->process || options->process == stream->process))
            *array_push(&pass->chunks) = chunk;
    }
    if (!options->chunks && pass->chunks.items)
        qsort_r(pass->chunks.items, pass->chunks.count, sizeof(uint64_t), by_thread,
                catalog->chunks.items);
    return true;
}

static const struct route *shared_route(struct native_reader *reader, unsigned facts)
{
    pthread_mutex_lock(&reader->routes_lock);
    if (!reader->routes[facts])
        reader->routes[facts] = route_build(&reader->graph, &reader->base.catalog, facts);
    pthread_mutex_unlock(&reader->routes_lock);
    return reader->routes[facts];
}

struct bough_pass *native_open_pass(struct bough_reader *reader,
                                    const struct bough_pass_options *options,
                                    struct bough_error *error)
{
    struct native_pass *pass = allocate(1, sizeof *pass);
    if (!list_chunks(pass, reader, options, error)) {
        native_close_pass(&pass->base);
        return NULL;
    }
    struct native_reader *native = (struct native_reader *)reader;
    const struct route *route = shared_route(native, options->facts);
    bool threaded = options->workers > 0 && pass->chunks.count > 1;
    pass->worker_count = threaded ? MIN(options->workers, MAX_WORKERS) : 1;
    for (size_t i = 0; i < pass->worker_count; i++) {
        struct worker *worker = &pass->workers[i];
        *worker = (struct worker){pass, .next_turn = i, .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
        decoder_init(&worker->decoder, native, route);
        for (size_t k = 0; k < (threaded ? QUEUE_LENGTH : 1); k++)
            decoded_init(&worker->queue[k], route,
                         threaded ? HANDED_BATCH_EVENTS : OWN_BATCH_EVENTS);
        /* A worker that gets no thread is run by the caller. */
        worker->has_thread =
            threaded && pthread_create(&worker->thread, NULL, run_worker, worker) == 0;
    }
    return &pass->base;
}

void native_close_pass(struct bough_pass *base)
{
    struct native_pass *pass = (struct native_pass *)base;
    for (size_t i = 0; i < pass->worker_count; i++) {
        struct worker *worker = &pass->workers[i];
        if (worker->has_thread) {
            pthread_mutex_lock(&worker->lock);
            worker->cancelled = true;
            pthread_mutex_unlock(&worker->lock);
            pthread_cond_signal(&worker->changed);
            pthread_join(worker->thread, NULL);
        }
        decoder_free(&worker->decoder);
        for (size_t k = 0; k < QUEUE_LENGTH; k++)
            decoded_free(&worker->queue[k]);
    }
    free(pass->chunks.items);
    free(pass);
}
