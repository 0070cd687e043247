/* Runs a program under the engine and drains it into a trace. */
#ifndef BOUGH_RECORD_RECORD_H
#define BOUGH_RECORD_RECORD_H

#include "symbols/globs.h"

#include <bough/error.h>
#include <stdbool.h>
#include <stdint.h>

enum { RECORD_FAILED = 125, RECORD_CANNOT_RUN = 126, RECORD_NOT_FOUND = 127 };
/* Each has its own table, and their lock would soon be the limit. */
enum { MAX_DRAINS = 16 };

/* What to keep; all zero keeps everything. Regions apply first, then the other globs, then
 * start_at, skip and limit. The two counts are of conditional branches, over all threads. */
struct selection {
    struct globs within; /* Functions, each with all that it calls. */
    bool paused, markers;
    bool collects_nothing; /* Until a marker toggles that. */
    struct globs modules, functions;
    const char *start_at;
    uint64_t skip, limit;
};

/* When the engine forms superblocks: again as the program's phases change, once, or never. */
enum forming { FORMING_PHASED, FORMING_ONCE, FORMING_NEVER };

struct record_options {
    const char *output;        /* NULL for no trace. */
    struct routines *analysis; /* May be NULL. */
    char *const *command;
    struct selection selection;
    bool memory;                      /* Loads and stores too. */
    const struct cache_setup *caches; /* To simulate, or NULL. */
    bool selects;                     /* Conditional moves too. */
    int feature_level;                /* For cpuid to give, or 0 for this processor's own. */
    bool waits_for_all;               /* For every descendant, not just the program. */
    unsigned drains; /* The most threads to turn rings into chunks, or 0 to go by the cores. */
    enum forming forming;
    void (*warn)(const char *message);
};

struct record_result {
    int wait_status; /* The program's, on success. */
    int failure;     /* RECORD_FAILED, RECORD_CANNOT_RUN or RECORD_NOT_FOUND otherwise. */
};

/* Returns when the program has ended and the trace is safe. It returns in a child of the caller,
 * which stays behind as front.h describes. That child has given up its standard input, and its
 * standard output unless there is an analysis. */
bool record_program(const struct record_options *options, struct record_result *result,
                    struct bough_error *error);

#endif
