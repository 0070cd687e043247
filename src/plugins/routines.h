/* Runs a user's <bough/routines.h> over events. */
#ifndef BOUGH_PLUGINS_ROUTINES_H
#define BOUGH_PLUGINS_ROUTINES_H

#include "base/error.h"
#include "base/interner.h"
#include "symbols/locator.h"

struct routines {
    const char *path;
    void (*startup)(void), (*cleanup)(void), (*enter)(void), (*leave)(void);
    void (*record)(unsigned number, int taken);
    void (*switch_thread)(unsigned thread);
    void (*multiway)(unsigned number, unsigned way);
    void (*load)(unsigned long long address, unsigned size);
    void (*store)(unsigned long long address, unsigned size);
    void (*callee)(unsigned function);
    void (*name)(unsigned function, const char *name);
    void (*describe)(unsigned number, const char *where, const char *function);

    bool (*selects)(void *selector, uint32_t site); /* If not NULL, others are not passed on. */
    void *selector;
    bool has_started, was_selected; /* The second is of the last event. */
    uint32_t thread;
    ARRAY(uint8_t) roles; /* By site. */

    /* Ways and functions are numbered as they are first met. */
    struct interner ways, functions;
    ARRAY(uint32_t) way_numbers, way_counts; /* By way, and by site. */
    ARRAY(uint32_t) function_sites;          /* The first branch that each ran. */
    uint32_t unnamed; /* The function just entered, plus 1, if it has none. */
};

/* `path` is a shared object, or a C file to compile. It stays loaded, for its exit handlers. */
bool routines_load(struct routines *routines, const char *path, struct bough_error *error);
/* The same, for a trace that may have loads and stores, so that those routines alone will do. */
bool routines_load_for_replay(struct routines *routines, const char *path,
                              struct bough_error *error);
/* What the batches should hold, as enum bough_fact. */
unsigned routines_facts(const struct routines *routines);
void routines_take(struct routines *routines, const struct bough_batch *batch);
void routines_finish(struct routines *routines, struct locator *locator);
void routines_free(struct routines *routines);

#endif
