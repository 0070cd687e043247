/* What training runs tell an optimiser: counted windows of history, and counted paths.
 *
 * A *decision* is a place where control can go several ways, and an *edge* is one of them taken. A
 * *window* is an edge and the edges before it in the same call, as many as the depth. */
#ifndef BOUGH_ANALYSIS_CORRELATION_PROFILE_H
#define BOUGH_ANALYSIS_CORRELATION_PROFILE_H

#include "analysis/stack/functions.h"
#include "graph/trees.h"

#define NO_CALL UINT32_MAX

enum { DEFAULT_DEPTH = 8, MAX_PROFILE_ROWS = 8000000 };

/* Stands before a call's first edge. */
enum { START_EDGE = 0 };

/* A path must save this share of a run's decisions to be worth remembering. */
#define LEAST_GAIN_SHARE 1e-5

/* As the compiler saw it. Strings belong to the profile. */
struct profiled_function {
    const char *file, *name;
    uint64_t hash, entries;
    bool is_local;
};

enum decision_kind { DECISION_BRANCH, DECISION_MULTIWAY, DECISION_SELECT };

struct decision {
    uint32_t function; /* NO_FUNCTION unless the trace is from the compiler. */
    uint32_t slot;
    enum decision_kind kind;
    uint64_t executed, mispredicts; /* By the default model; 0 for a multiway one. */
    uint64_t taken;
    uint64_t steady, steady_mispredicts; /* Those in the stints of steadiness.h. */
    /* For people. Without a function, the first two tell decisions apart. */
    const char *module;
    uint64_t address;
    const char *symbol, *file, *where;
    uint32_t line;
};

struct profile_edge {
    uint64_t way; /* 0 for taken and 1 for not; a successor's number; or else a target. */
    uint32_t decision;
    uint32_t call; /* In a crossing window, the slot of the call that it ran in; or NO_CALL. */
};

/* A row is these words: its kind, its function, and then the rest. */
enum row_kind {
    ROW_WINDOW,   /* Edges, oldest first. */
    ROW_CROSSING, /* The same, with the edges of the calls that could be inlined. */
    /* The length of a path, its edges, and those of the next path. These are edges of the
     * function's struct cfg. */
    ROW_SUCCESSION,
};

enum { ROW_HEAD = 2 };

struct row {
    enum row_kind kind;
    uint32_t function, length;
    const uint32_t *words;
};

enum run_role { TRAINING, TESTING, RUN_ROLES };

struct profile {
    uint32_t depth;
    struct interner strings, files; /* The second: every source file that was instrumented. */
    struct interner function_keys, decision_keys, edges, rows;
    ARRAY(struct profiled_function) functions;
    ARRAY(struct decision) decisions;
    ARRAY(uint64_t[RUN_ROLES]) counts; /* By row. */
    uint64_t unread_length;            /* Of the windows that reading left out. */
};

void profile_init(struct profile *profile, uint32_t depth);
void profile_free(struct profile *profile);

/* These return an id, and add their counts to those that the profile has. */
uint32_t profile_add_function(struct profile *profile, struct profiled_function function);
uint32_t profile_add_decision(struct profile *profile, struct decision decision);
uint32_t profile_add_edge(struct profile *profile, struct profile_edge edge);
void profile_add_row(struct profile *profile, struct row row, enum run_role role, uint64_t count);

/* Adds the training counts of `from`, scaled, and cuts its windows to the depth of `into`. */
void profile_merge(struct profile *into, const struct profile *from, enum run_role role,
                   double scale);
/* The decisions that its training runs made. */
uint64_t profile_length(const struct profile *profile);

static inline struct row profile_row(const struct profile *profile, uint32_t id)
{
    const uint32_t *words = interner_key(&profile->rows, id);
    size_t length = interner_key_size(&profile->rows, id) / sizeof *words;
    return (struct row){(enum row_kind)words[0], words[1], (uint32_t)length - ROW_HEAD,
                        words + ROW_HEAD};
}

static inline const struct profile_edge *profile_edge(const struct profile *profile, uint32_t id)
{
    return interner_key(&profile->edges, id);
}

/* The edge that a window ends with. */
static inline const struct profile_edge *window_outcome(const struct profile *profile,
                                                        struct row window)
{
    return profile_edge(profile, window.words[window.length - 1]);
}
/* Adds training runs. With `weights`, they get those shares, whatever their lengths. */
void profile_merge_all(struct profile *merged, const struct profile *inputs, const double *weights,
                       size_t count);

#endif
