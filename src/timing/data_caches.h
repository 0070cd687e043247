/* One thread's data caches, TLB and prefetcher. Each level replaces its least recently used line,
 * and is filled by every miss that passes it, a store's too. docs/caches.md has the policies.
 *
 * Pages are numbered in the order in which they are first touched, and the sets are chosen by that
 * number. So results do not depend on where the kernel happened to put the heap and the stack. */
#ifndef BOUGH_TIMING_DATA_CACHES_H
#define BOUGH_TIMING_DATA_CACHES_H

#include "base/memory.h"
#include "predict/cpus.h"
#include "trace/cache_outcomes.h"

enum { CACHE_LINE_BITS = 6, RESIDENT_BITS = 13, MOST_WAYS = 64, MOST_KIBIBYTES = 1 << 20 };

struct cache_setup {
    struct cache_geometry levels[CACHE_LEVELS]; /* The middle one may have no size. */
    uint32_t tlb_entries;
    bool prefetches;
};

/* A line of the first level, found by its address alone. Most are here, so most hits take one
 * comparison, whichever way holds them. */
struct resident {
    uint64_t line, last_use;
};

struct data_caches {
    struct resident residents[1 << RESIDENT_BITS];
    struct hierarchy *rest;
};

struct data_caches *data_caches_create(const struct cache_setup *setup);
void data_caches_free(struct data_caches *caches);

static inline struct resident *resident_for(struct data_caches *caches, uint64_t line)
{
    return &caches->residents[line % (1 << RESIDENT_BITS)];
}

/* If this is false, call data_caches_access. `now` counts instructions. */
static inline bool data_caches_hit(struct data_caches *caches, uint64_t first, uint64_t last,
                                   uint64_t now)
{
    struct resident *resident = resident_for(caches, first >> CACHE_LINE_BITS);
    if (resident->line != last >> CACHE_LINE_BITS)
        return false;
    resident->last_use = now;
    return true;
}

/* For the bytes from `first` to `last`. Up to two lines count as one miss. `source` is a hash of
 * the instruction's address. */
struct cache_outcome data_caches_access(struct data_caches *caches, uint64_t first, uint64_t last,
                                        uint8_t source, uint64_t now);
/* For a string instruction, each of whose lines counts. */
struct cache_outcome data_caches_sweep(struct data_caches *caches, uint64_t first, uint64_t last,
                                       uint64_t now);

/* As mremap does: their lines stay in the outer levels. The addresses are counted in pages. */
void data_caches_move_pages(struct data_caches *caches, uint64_t from, uint64_t to, size_t count);

/* What two accesses of one instruction come to. */
struct cache_outcome join_outcomes(struct cache_outcome a, struct cache_outcome b);

#endif
