#include "record/channel_host.h"

#include "base/memory.h"
#include "base/programs.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *find_engine(struct bough_error *error)
{
    char *engine = path_beside_self(ENGINE_NAME, error);
    if (!engine || access(engine, X_OK) == 0)
        return engine;
    error_set(error, "%s is missing; keep it beside bough, or build again", engine);
    free(engine);
    return NULL;
}

static struct stat status_of(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return status;
}

/* The program keeps the limits that it inherits, and the engine and the channel get room on top. */
static void make_room(struct memory_limit limits[MEMORY_LIMITS])
{
    for (size_t kind = 0; kind < MEMORY_LIMITS; kind++) {
        getrlimit(limited_resource(kind), &limits[kind].guest);
        limits[kind].real = with_engine(limits[kind].guest, kind, limits[kind].guest.rlim_max);
        setrlimit(limited_resource(kind), &limits[kind].real);
    }
}

static void lay_out(struct channel *channel, const char *engine)
{
    channel->magic = CHANNEL_MAGIC;
    channel->recorder_pid = getpid();
    channel->pid_namespace = status_of("/proc/self/ns/pid").st_ino;
    channel->ipc_namespace = status_of("/proc/self/ns/ipc").st_ino;
    channel->engine_device = status_of(engine).st_dev;
    channel->engine_inode = status_of(engine).st_ino;
    snprintf(channel->engine_path, sizeof channel->engine_path, "%s", engine);

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&channel->recorder_life, &attributes);
    pthread_mutex_lock(&channel->recorder_life);
}

bool host_open(struct channel_host *host, struct bough_error *error)
{
    *host = (struct channel_host){.engine = find_engine(error)};
    if (!host->engine)
        return false;
    struct inheritance inheritance = {0};
    make_room(inheritance.limits);
    host->id = shmget(IPC_PRIVATE, slot_offset(SLOT_COUNT), IPC_CREAT | SHM_NORESERVE | 0600);
    void *memory = host->id < 0 ? MAP_FAILED : shmat(host->id, NULL, 0);
    int cause = errno;
    /* Linux still lets it be attached by id, and frees it with its last user. */
    shmctl(host->id, IPC_RMID, NULL);
    if (memory == MAP_FAILED) {
        free(host->engine);
        return fail(error,
                    "cannot reserve %zu MiB of System V shared memory: %s; "
                    "check ulimit -v and the sysctl kernel.shmmax",
                    slot_offset(SLOT_COUNT) >> 20, strerror(cause));
    }
    host->channel = memory;
    lay_out(host->channel, host->engine);
    host->channel->slots[FIRST_RING].state = SLOT_CLAIMED;
    host->channel->slots[FIRST_RING].inheritance = inheritance;
    return true;
}

static void wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void host_stop(struct channel_host *host)
{
    host->channel->closed = true;
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++)
        if (host->held[slot] && host->channel->slots[slot].producer_waits)
            wake(&host->channel->slots[slot].consumed);
}

void host_close(struct channel_host *host)
{
    /* The channel stays mapped. Unlocking its mutex would follow pointers inside it, which a
     * program may have overwritten; and while it is locked, the C library may write to it. */
    host_stop(host);
    free(host->engine);
}

bool host_hold_slot(struct channel_host *host, uint32_t slot)
{
    if (slot >= SPARE_SLOT || host->held[slot])
        return false;
    return host->held[slot] = true;
}

void host_free_slot(struct channel_host *host, uint32_t slot)
{
    struct slot *header = &host->channel->slots[slot];
    /* The large ones are only ever rings, and are claimed first, so their pages are worth keeping.
     */
    if (slot >= LARGE_SLOT_COUNT &&
        madvise(host_slot_memory(host, slot), slot_size(slot), MADV_REMOVE) != 0)
        memset(host_slot_memory(host, slot), 0, slot_size(slot));
    memset((char *)header + sizeof header->state, 0, sizeof *header - sizeof header->state);
    header->state = SLOT_FREE;
    host->held[slot] = false;
}

void host_consume(struct channel_host *host, uint32_t slot, uint32_t consumed)
{
    struct slot *header = &host->channel->slots[slot];
    header->consumed = consumed;
    /* A producer that is woken for each segment spends its time in the kernel, and so does this. */
    bool has_room =
        slot >= LARGE_SLOT_COUNT || header->produced - consumed <= LARGE_SLOT_SEGMENTS / 4;
    if (header->producer_waits && has_room) {
        header->producer_waits = false;
        wake(&header->consumed);
    }
}

void host_wait(struct channel_host *host, uint32_t doorbell, long milliseconds)
{
    struct timespec timeout = {.tv_nsec = milliseconds * 1000000};
    host->channel->recorder_sleeps = true;
    syscall(SYS_futex, &host->channel->doorbell, FUTEX_WAIT, doorbell, &timeout, NULL, 0);
    host->channel->recorder_sleeps = false;
}
