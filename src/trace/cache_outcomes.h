/* What the caches made of each instruction's access, in a trace that was recorded with --cache. */
#ifndef BOUGH_TRACE_CACHE_OUTCOMES_H
#define BOUGH_TRACE_CACHE_OUTCOMES_H

#include <stdbool.h>
#include <stdint.h>

/* Zero for an instruction with no access, and for a hit that no recent store feeds. */
struct cache_outcome {
    uint8_t level : 2;          /* Where the line came from: 0 to 2 for a cache, 3 for memory. */
    uint8_t was_prefetched : 1; /* It came from there ahead of time, so this was no miss. */
    uint8_t missed_tlb : 1;
    uint8_t is_write : 1;   /* The miss was a store's. One that also loads counts as a load. */
    uint8_t is_coarse : 1;  /* `more_lines` counts in COARSE_LINES. */
    uint8_t store_distance; /* Instructions back to the store that wrote what it loads, or 0. */
    uint16_t more_lines;    /* Beyond the first, as a string instruction takes. They all count as it
                               does. */
};

enum { COARSE_LINES = 1024 };

static inline uint64_t outcome_lines(struct cache_outcome outcome)
{
    return outcome.is_coarse ? (uint64_t)outcome.more_lines * COARSE_LINES
                             : outcome.more_lines + 1u;
}

static inline bool outcome_missed(struct cache_outcome outcome)
{
    return outcome.level > 0 && !outcome.was_prefetched;
}

#endif
