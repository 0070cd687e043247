#include "analysis/simulate/sweep.h"

#include "analysis/census.h"
#include "analysis/phases/program/windows.h"
#include "analysis/simulate/representatives.h"
#include "base/task.h"
#include "base/text.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

/* A simulated bit takes about half a byte. */
#define MAX_PASS_BITS (UINT64_C(8) << 30)

enum { STEPS_PER_PAIR = 1000 };

struct pool {
    struct sweep *sweep;
    unsigned spare_threads;
    uint64_t total_steps;
    atomic_size_t next_job, first_failure;
    pthread_mutex_t lock; /* For the rest. */
    uint64_t steps;
    struct bough_error error;
};

struct watch {
    struct pool *pool;
    size_t job;
    uint64_t steps;
};

static bool is_plain_file(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool add_job(struct sweep *sweep, const char *path, size_t first, size_t end,
                    struct bough_error *error)
{
    *array_push(&sweep->jobs) = (struct job){
        .path = path,
        .first_design = first,
        .scoring = {.designs = sweep->designs.items + first,
                    .design_count = end - first,
                    .window = sweep->window,
                    .by_site = sweep->breakdown >= BY_BRANCH},
    };
    /* Say at once that a name is wrong, and not after hours of work on the traces before it. */
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) == 0)
        return true;
    struct bough_reader *reader = bough_reader_open(path, sweep->format, 0, error);
    bough_reader_close(reader);
    return reader != NULL;
}

/* Shards are runs of consecutive rows, so their outputs join end to end. Decoding a trace twice is
 * worth it only for a thread that would otherwise be idle. */
static bool plan_jobs(struct sweep *sweep, struct bough_error *error)
{
    size_t designs = sweep->designs.count, pairs = sweep->path_count * designs;
    size_t first = pairs * sweep->shard / sweep->shard_count;
    size_t end = pairs * (sweep->shard + 1) / sweep->shard_count;
    size_t traces = first < end ? (end - 1) / designs - first / designs + 1 : 1;
    while (first < end) {
        const char *path = sweep->paths[first / designs];
        size_t from = first % designs, count = MIN(designs - from, end - first);
        uint64_t bits = 0;
        for (size_t i = from; i < from + count; i++)
            bits += design_storage_bits(sweep->designs.items[i]);
        if (bits > MAX_PASS_BITS)
            return fail(error,
                        "the predictors have %s bits between them, and one pass may have %s; "
                        "make them smaller, or split the sweep with --shard",
                        with_commas(bits).text, with_commas(MAX_PASS_BITS).text);
        size_t parts = is_plain_file(path) ? MIN((sweep->threads + traces - 1) / traces, count) : 1;
        for (size_t part = 0; part < parts; part++)
            if (!add_job(sweep, path, from + count * part / parts,
                         from + count * (part + 1) / parts, error))
                return false;
        first += count;
    }
    return true;
}

static bool watch_job(void *context, double share)
{
    struct watch *watch = context;
    struct pool *pool = watch->pool;
    size_t designs = pool->sweep->jobs.items[watch->job].scoring.design_count;
    uint64_t steps = (uint64_t)(MIN(MAX(share, 0), 1) * STEPS_PER_PAIR) * designs;
    if (steps > watch->steps && pool->sweep->progress) {
        pthread_mutex_lock(&pool->lock);
        pool->steps += steps - watch->steps;
        watch->steps = steps;
        pool->sweep->progress(pool->steps, pool->total_steps);
        pthread_mutex_unlock(&pool->lock);
    }
    return watch->job < pool->first_failure;
}

static bool run_job(struct pool *pool, size_t index, struct bough_error *error)
{
    const struct sweep *sweep = pool->sweep;
    struct job *job = &sweep->jobs.items[index];
    struct bough_reader *reader =
        bough_reader_open(job->path, sweep->format, sweep->open_flags, error);
    if (!reader)
        return false;
    job->cut_short = bough_reader_summary(reader)->cut_short;
    job->is_growing = bough_reader_summary(reader)->is_growing;
    subject_init(&job->subject, job->path, reader, &sweep->filter);
    job->subject.workers = pool->spare_threads;
    struct watch watch = {.pool = pool, .job = index};
    job->scoring.watch = watch_job;
    job->scoring.context = &watch;
    bool ok = choose_spans(&job->subject, error) && check_cut(&job->subject, error) &&
              (sweep->by_representatives ? score_representatives
                                         : score_trace)(&job->scoring, &job->subject, error);
    job->scoring.context = NULL;
    if (ok)
        job->complaint = filter_complaint(&sweep->filter, job->subject.locator);
    watch_job(&watch, 1);
    if (!job->scoring.by_site)
        subject_close(&job->subject);
    return ok;
}

static void *work(void *context)
{
    struct pool *pool = context;
    for (size_t index; (index = pool->next_job++) < pool->first_failure;) {
        struct bough_error error;
        if (run_job(pool, index, &error))
            continue;
        pthread_mutex_lock(&pool->lock);
        if (index < pool->first_failure) {
            pool->first_failure = index;
            pool->error = error;
        }
        pthread_mutex_unlock(&pool->lock);
    }
    return NULL;
}

bool sweep_run(struct sweep *sweep, struct bough_error *error)
{
    if (sweep->threads == 0)
        sweep->threads = available_cores();
    if (!plan_jobs(sweep, error))
        return false;
    size_t jobs = sweep->jobs.count, started = 0;
    struct pool pool = {.sweep = sweep,
                        .spare_threads = jobs == 1 ? sweep->threads - 1 : 0,
                        .first_failure = jobs,
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < jobs; i++)
        pool.total_steps += sweep->jobs.items[i].scoring.design_count * STEPS_PER_PAIR;
    /* The caller works too, so a thread that cannot be started only makes the sweep slower. */
    pthread_t *threads = allocate(sweep->threads, sizeof *threads);
    while (started + 1 < MIN(sweep->threads, jobs) &&
           pthread_create(&threads[started], NULL, work, &pool) == 0)
        started++;
    work(&pool);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
    if (pool.first_failure < jobs)
        *error = pool.error;
    return pool.first_failure == jobs;
}

void sweep_free(struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->jobs.count; i++) {
        scoring_free(&sweep->jobs.items[i].scoring);
        free(sweep->jobs.items[i].complaint);
        if (sweep->jobs.items[i].subject.reader)
            subject_close(&sweep->jobs.items[i].subject);
    }
    free(sweep->jobs.items);
    designs_free(&sweep->designs);
}
