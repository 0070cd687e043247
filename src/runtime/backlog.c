#include "runtime/backlog.h"

#include "runtime/system.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* Waking a thread costs about as much as tracing a tenth of a buffer, so it is done seldom. */
enum { PLACES = 8, WORTH_WAKING = PLACES / 2 };
/* An idle thread leaves, or it would keep alive a process whose own threads have all ended. */
enum { IDLE_SECONDS = 1 };

struct job {
    struct traced_thread *thread;
    size_t count;
    uint32_t words[BUFFER_WORDS];
};

static struct backlog {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t worker;
    bool is_working, must_stop;
    uint64_t added, done;
    struct job jobs[PLACES];
} * backlog;

static bool await_job(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += IDLE_SECONDS;
    while (backlog->done == backlog->added && !backlog->must_stop &&
           pthread_cond_timedwait(&backlog->changed, &backlog->lock, &deadline) != ETIMEDOUT) {
    }
    return backlog->done < backlog->added;
}

static void *work(void *unused)
{
    is_inside_runtime = true;
    pthread_mutex_lock(&backlog->lock);
    while (await_job()) {
        const struct job *job = &backlog->jobs[backlog->done % PLACES];
        pthread_mutex_unlock(&backlog->lock);
        tracer_write(job->thread, job->words, job->count);
        pthread_mutex_lock(&backlog->lock);
        if (backlog->added - ++backlog->done <= WORTH_WAKING)
            pthread_cond_broadcast(&backlog->changed);
    }
    backlog->is_working = false;
    pthread_mutex_unlock(&backlog->lock);
    is_inside_runtime = false; /* The last thread to end runs the program's exit handlers. */
    return unused;
}

void backlog_start(void)
{
    const char *wanted = getenv("BOUGH_TRACE_THREAD");
    cpu_set_t cores;
    if ((wanted && strcmp(wanted, "0") == 0) || sched_getaffinity(0, sizeof cores, &cores) != 0 ||
        CPU_COUNT(&cores) < 2)
        return;
    backlog = map_memory(sizeof *backlog);
    backlog->is_working = true;
    sigset_t mask = block_signals();
    /* A child that was made without the fork handlers must not wait for a thread that it lacks. */
    if (madvise(backlog, sizeof *backlog, MADV_WIPEONFORK) != 0 ||
        pthread_create(&backlog->worker, NULL, work, NULL) != 0)
        backlog_forget();
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* With the backlog's lock. The program's thread must not be cancelled in here. */
static void await_at_most(uint64_t jobs)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    while (backlog->added - backlog->done > jobs) {
        pthread_cond_broadcast(&backlog->changed);
        pthread_cond_wait(&backlog->changed, &backlog->lock);
    }
    pthread_setcancelstate(state, NULL);
}

static bool add_job(struct traced_thread *thread)
{
    pthread_mutex_lock(&backlog->lock);
    await_at_most(PLACES - 1);
    bool is_working = backlog->is_working;
    if (is_working) {
        struct job *job = &backlog->jobs[backlog->added++ % PLACES];
        job->thread = thread;
        job->count = tracer_move_words(thread, job->words);
    }
    bool wakes = backlog->added - backlog->done >= WORTH_WAKING;
    pthread_mutex_unlock(&backlog->lock);
    if (wakes)
        pthread_cond_broadcast(&backlog->changed);
    return is_working;
}

void backlog_drain(struct traced_thread *thread)
{
    if (!backlog || !add_job(thread))
        tracer_drain(thread);
}

void backlog_settle(void)
{
    if (!backlog)
        return;
    pthread_mutex_lock(&backlog->lock);
    await_at_most(0);
    pthread_mutex_unlock(&backlog->lock);
}

void backlog_stop(void)
{
    if (!backlog)
        return;
    pthread_mutex_lock(&backlog->lock);
    backlog->must_stop = true;
    pthread_cond_broadcast(&backlog->changed);
    pthread_mutex_unlock(&backlog->lock);
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    if (backlog->worker)
        pthread_join(backlog->worker, NULL); /* Fails at once in the worker itself. */
    pthread_setcancelstate(state, NULL);
    backlog_forget();
}

void backlog_forget(void)
{
    if (backlog)
        unmap_memory(backlog, sizeof *backlog);
    backlog = NULL;
}
