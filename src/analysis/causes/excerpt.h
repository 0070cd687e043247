/* Conditional branches kept from a pass, each with its context and whether it was mispredicted: the
 * evidence from which causes are judged. It holds all of a short run, and evenly spread blocks of a
 * long one. */
#ifndef BOUGH_ANALYSIS_CAUSES_EXCERPT_H
#define BOUGH_ANALYSIS_CAUSES_EXCERPT_H

#include <bough/trace.h>

enum { EXCERPT_BLOCK = 1 << 16, EXCERPT_BLOCKS = 384 };

/* An entry is an event, with this bit if it was mispredicted. */
#define EXCERPT_MISSED (UINT32_C(1) << 31)

/* A zeroed excerpt is empty. */
struct excerpt {
    uint32_t *entries, *contexts;
    size_t count;
    uint64_t offered;
    unsigned halvings; /* One block in 1 << halvings is kept. */
};

void excerpt_append(struct excerpt *excerpt, const uint32_t *entries, const uint32_t *contexts,
                    size_t count);
void excerpt_free(struct excerpt *excerpt);

static inline uint32_t entry_site(uint32_t entry)
{
    return bough_event_site(entry & ~EXCERPT_MISSED);
}

/* One branch's executions: places in an excerpt, in rising order. */
struct history {
    const struct excerpt *excerpt;
    const uint32_t *places;
    size_t count;
    const bool *inverted; /* By site, for copies of one branch; NULL if there is one site. */
};

/* The index of one of `count` executions that are spread over a history at least as long. */
size_t history_probe(const struct history *history, size_t probe, size_t count);

static inline bool history_taken(const struct history *history, size_t index)
{
    uint32_t entry = history->excerpt->entries[history->places[index]];
    return bough_event_taken(entry) != (history->inverted && history->inverted[entry_site(entry)]);
}

static inline bool history_missed(const struct history *history, size_t index)
{
    return history->excerpt->entries[history->places[index]] & EXCERPT_MISSED;
}

#endif
