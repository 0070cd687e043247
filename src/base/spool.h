/* Takes records of many groups as they come, and hands them back group by group, each group's in
 * their first order. Memory is bounded: what does not fit waits in a scratch file. */
#ifndef BOUGH_BASE_SPOOL_H
#define BOUGH_BASE_SPOOL_H

#include "base/error.h"
#include "base/memory.h"

#include <stdint.h>
#include <stdio.h>

enum { SPOOL_WINDOW = 4 << 20 };

struct spool_record {
    uint32_t group, values[2];
};

struct spool {
    size_t window; /* Records to hold in memory. Set it, and zero the rest. */
    ARRAY(struct spool_record) held;
    ARRAY(uint64_t) group_sizes;
    FILE *file;
    bool failed;
    struct bough_error error;
};

/* A failure is kept for spool_replay to report. */
void spool_add(struct spool *spool, struct spool_record record);
/* Replays the listed groups, in that order, until `take` returns false. May be called again. */
bool spool_replay(struct spool *spool, const uint32_t *groups, size_t group_count,
                  bool (*take)(void *context, const struct spool_record *record), void *context,
                  struct bough_error *error);
void spool_free(struct spool *spool);

#endif
