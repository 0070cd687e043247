/* The life of the process: its threads, forks and end. Words go to routines or to the tracer. */
#include "runtime/runtime.h"

#include "runtime/backlog.h"
#include "runtime/destination.h"
#include "runtime/minimal_trace.h"
#include "runtime/routines.h"
#include "runtime/system.h"
#include "runtime/tracer.h"
#include "runtime/units.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum mode { NOT_STARTED, TRACING, CALLING_ROUTINES, ENDED };
enum { THREADS_TRIED_FOR_REUSE = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum mode mode;
static pid_t process;
static uint32_t live_images, thread_count;
static struct traced_thread *threads; /* A ring. */

THREAD_LOCAL bool is_inside_runtime;
static THREAD_LOCAL uint32_t own_number;
static THREAD_LOCAL struct traced_thread *own_thread;
static THREAD_LOCAL bool locked_for_fork;

static bool enter(void)
{
    if (is_inside_runtime)
        return false;
    is_inside_runtime = true;
    pthread_mutex_lock(&lock);
    return true;
}

static void leave(void)
{
    pthread_mutex_unlock(&lock);
    is_inside_runtime = false;
}

static void for_each_thread(void (*visit)(struct traced_thread *thread))
{
    struct traced_thread *thread = threads;
    while (thread) {
        thread = thread->next;
        visit(thread);
        thread = thread == threads ? NULL : thread;
    }
}

static void before_fork(void)
{
    locked_for_fork = enter();
    if (locked_for_fork)
        backlog_settle();
}

static void after_fork_in_parent(void)
{
    if (locked_for_fork)
        leave();
}

static void after_fork_in_child(void)
{
    process = getpid();
    backlog_forget();
    destination_close();
    minimal_trace_forget();
    if (mode == TRACING) {
        for_each_thread(tracer_forget_thread);
        tracer_forget();
        if (own_thread)
            own_thread->tid = process;
    }
    after_fork_in_parent();
}

static void depart(enum departure departure);

static void end_at_exit(void)
{
    depart(PROCESS_EXITS);
}

/* At the first event rather than in a constructor, so that routines written in C++ find their
 * static objects built, and are cleaned up before those are destroyed. */
static void start(void)
{
    if (mode != NOT_STARTED)
        return;
    mode = routines_start() ? CALLING_ROUTINES : TRACING;
    if (routines_are_users() && live_images > 0)
        atexit(end_at_exit);
}

static void enrol(struct image *image, struct unit *unit)
{
    if (!enter())
        return;
    if (!process) {
        process = getpid();
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
        destination_configure();
        routines_find();
        if (!routines_are_users() && !destination_wants_minimal_trace())
            backlog_start();
    }
    backlog_settle();
    live_images += !image->number;
    units_add(image, unit);
    leave();
}

/* A thread's last branches come after any destructor that could release its buffer. So that is
 * reused only once the thread is seen to be gone. */
static struct traced_thread *claim_thread(void)
{
    for (int i = 0; threads && i < THREADS_TRIED_FOR_REUSE; i++) {
        threads = threads->next;
        if (syscall(SYS_tgkill, process, threads->tid, 0) != 0 && errno == ESRCH) {
            tracer_end_thread(threads);
            return threads;
        }
    }
    struct traced_thread *thread = map_memory(sizeof *thread);
    thread->next = threads ? threads->next : thread;
    if (threads)
        threads->next = thread;
    return threads = thread;
}

static struct buffer *buffer_word(uint32_t word)
{
    if (own_thread) {
        backlog_drain(own_thread);
    } else {
        backlog_settle();
        own_thread = claim_thread();
        own_thread->tid = (pid_t)syscall(SYS_gettid);
        tracer_begin_thread(own_thread);
    }
    own_thread->buffer.words[0] = word;
    own_thread->buffer.used = 1;
    return &own_thread->buffer;
}

static void introduce_thread(void)
{
    if (!own_number)
        own_number = ++thread_count;
    routines_switch_thread(own_number);
}

static struct buffer *take(struct unit *unit, uint32_t word)
{
    if (is_inside_runtime || __atomic_load_n(&mode, __ATOMIC_RELAXED) == ENDED)
        return NULL;
    /* Routines take every word this way, and could not afford two system calls for each. */
    bool blocks = __atomic_load_n(&mode, __ATOMIC_RELAXED) != CALLING_ROUTINES;
    sigset_t mask;
    if (blocks) /* A handler would lose its branches, or jump away with the lock held. */
        mask = block_signals();
    struct buffer *buffer = NULL;
    enter();
    start();
    if (mode == TRACING) {
        buffer = buffer_word(unit->first_word + word);
    } else if (mode == CALLING_ROUTINES) {
        introduce_thread();
        routines_take(unit->first_word + word);
    }
    leave();
    if (blocks)
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return buffer;
}

static void access_memory(uint64_t address, uint32_t size, bool is_store)
{
    if (__atomic_load_n(&mode, __ATOMIC_RELAXED) != CALLING_ROUTINES || !enter())
        return;
    if (mode == CALLING_ROUTINES) {
        introduce_thread();
        routines_access(address, size, is_store);
    }
    leave();
}

static void finish(enum departure departure)
{
    backlog_stop();
    start();
    /* An exec may fail. What follows then goes to a second trace, or to the same routines. */
    bool may_go_on = departure == PROCESS_EXECS;
    if (mode == TRACING) {
        for_each_thread(tracer_end_thread);
        tracer_finish();
    } else if (mode == CALLING_ROUTINES && !(may_go_on && routines_are_users())) {
        routines_finish();
    }
    if (!may_go_on)
        mode = ENDED;
}

static void depart(enum departure departure)
{
    /* The child of a vfork shares its parent's memory, and must leave the trace to it. */
    if (getpid() != process || is_inside_runtime)
        return;
    sigset_t mask = block_signals();
    enter();
    if (departure == THREADS_MATTER)
        backlog_stop();
    else if (departure != IMAGE_UNLOADS || --live_images == 0)
        finish(departure);
    leave();
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

const struct runtime own_runtime = {UNIT_VERSION, enrol, take, access_memory, depart};
