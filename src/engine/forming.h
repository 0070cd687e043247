/* Decides which superblocks to build. A ring is an exact profile of the recent past, so a thread
 * samples each segment that it fills, and translated code has no counters. A wrong decision costs
 * time, and never changes the stream. */
#ifndef BOUGH_ENGINE_FORMING_H
#define BOUGH_ENGINE_FORMING_H

#include "engine/cache.h"

/* For a thread that is stopped in the cache at the end of its segment. Does nothing if the lock is
 * taken. */
void form_superblocks(struct thread *thread);
/* Builds one that another process chose, as superblock_build does. */
void form_along(struct block *const *path, size_t count);

#endif
