/* A run as arcs. An arc is one event, where it led, and the straight code from there to the next
 * event. An arc that a signal interrupts comes after the arcs of the handler. */
#ifndef BOUGH_ANALYSIS_PATHS_ARCS_H
#define BOUGH_ANALYSIS_PATHS_ARCS_H

#include "analysis/pass.h"

#define NO_ARC UINT32_MAX
/* Stands for the event before a stream's first. */
#define NO_EVENT (UINT32_MAX >> 1)

struct arc {
    uint64_t start; /* Of the straight code; 0 if unknown. */
    uint64_t count, mispredicts;
    uint32_t event;
    uint32_t next; /* The site that ends the straight code. May be a mark. */
    uint32_t instructions;
};

/* With the next site, the lower half of a target tells all of it. */
struct arc_slot {
    uint32_t event_plus_one, next, target, id_plus_one;
};

struct departure {
    uint64_t target;
    uint32_t event;
};

enum { NESTED_SIGNALS = 64 };

/* Zeroed, it is empty. */
struct arcs {
    ARRAY(struct arc) list;
    struct arc_slot *slots;
    size_t slot_count;
    struct departure last, interrupted[NESTED_SIGNALS];
    size_t signal_depth;
    ARRAY(uint32_t) ids;
};

enum { ARC_FACTS = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_MARKS };

/* Finds and counts the arcs of the selected streams, and with `counts_misses` their
 * mispredictions. Fails if the trace lacks jumps, calls or targets. */
bool count_arcs(struct arcs *arcs, struct subject *subject, bool counts_misses,
                struct bough_error *error);
/* Passes the selected streams to `take`, which returns false to stop: for each event, the arc that
 * ends with it, or NO_ARC if it is a signal. With `measures`, new arcs get their instructions.
 */
bool scan_arcs(struct arcs *arcs, struct subject *subject, bool measures,
               bool (*take)(void *context, const uint32_t *ids, size_t count), void *context,
               struct bough_error *error);
void arcs_free(struct arcs *arcs);

/* The site that an arc leaves, or NULL at the start of a stream. */
const struct bough_site *arc_source(const struct subject *subject, const struct arc *arc);

#endif
