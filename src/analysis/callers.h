/* Charges mispredictions inside shared libraries to the program's own call that led there. */
#ifndef BOUGH_ANALYSIS_CALLERS_H
#define BOUGH_ANALYSIS_CALLERS_H

#include "analysis/subject.h"
#include "base/interner.h"

#define NO_SITE UINT32_MAX

/* A ring: calls that longjmp and exceptions abandon are overwritten in time. */
enum { CALLER_STACK = 4096 };

struct caller_share {
    uint32_t call; /* A site, or NO_SITE. */
    uint64_t misses, all_misses;
};

/* Zeroed, it is ready. */
struct callers {
    ARRAY(bool) in_library;           /* By site. */
    ARRAY(struct caller_share) worst; /* By site. */
    struct interner pairs;            /* Of a site and a call. */
    ARRAY(uint64_t) pair_misses;
    uint32_t own_calls[CALLER_STACK]; /* For each open call, 1 + the innermost of the program's. */
    unsigned depth;
};

bool is_in_library(const struct subject *subject, uint32_t site);

/* Call with each batch before its events. */
void callers_prepare(struct callers *callers, const struct subject *subject,
                     const struct bough_batch *batch);
void callers_charge(struct callers *callers, uint32_t site);
/* The call that a site's misses most often came under, if that is over a tenth of them. */
struct caller_share callers_worst(const struct callers *callers, uint32_t site);
void callers_free(struct callers *callers);

static inline void callers_enter(struct callers *callers, uint32_t call)
{
    uint32_t outer = callers->own_calls[callers->depth++ % CALLER_STACK];
    callers->own_calls[callers->depth % CALLER_STACK] =
        callers->in_library.items[call] ? outer : call + 1;
}

static inline void callers_leave(struct callers *callers)
{
    callers->depth -= callers->depth > 0;
}

#endif
