/* A drain is a thread that turns rings into chunks. There is one until several rings have a
 * backlog; then more join it, a round at a time. One lock guards the whole recorder, and a drain
 * lets go of it for the hot loop and for compression. */
#ifndef BOUGH_RECORD_DRAINS_H
#define BOUGH_RECORD_DRAINS_H

#include "base/task.h"
#include "record/transit_table.h"

struct recorder;

struct drain {
    struct transit_table transits;
    ZSTD_CCtx *compressor;
    pthread_mutex_t *lock; /* NULL while it is alone. */
    struct recorder *recorder;
    struct task task;
};

struct drains {
    ARRAY(struct drain) list; /* The first is the recorder's own thread. */
    pthread_mutex_t lock;
    size_t next_stream; /* Of this round. */
};

void drains_open(struct recorder *recorder);
/* Reads the finished segments of all streams, if that is worth several threads. Returns whether it
 * did. */
bool drains_share_backlog(struct recorder *recorder);
/* Adds their counts to the trace's, and empties their tables. */
void drains_settle(struct recorder *recorder);
void drains_close(struct recorder *recorder);

static inline void drain_lock(const struct drain *drain)
{
    if (drain->lock)
        pthread_mutex_lock(drain->lock);
}

static inline void drain_unlock(const struct drain *drain)
{
    if (drain->lock)
        pthread_mutex_unlock(drain->lock);
}

#endif
