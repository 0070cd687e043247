/* Several predictors scored in one pass over a trace. Each thread has predictors of its own. */
#ifndef BOUGH_ANALYSIS_SIMULATE_SCORING_H
#define BOUGH_ANALYSIS_SIMULATE_SCORING_H

#include "analysis/subject.h"
#include "predict/predictor.h"

enum { SCOPE_COUNT = SCORES_ALL + 1 };

/* The part of each thread that is scored, in conditional branches or instructions. 0 is no bound.
 */
struct window {
    bool in_instructions;
    uint64_t warmup, limit;
    uint64_t interval; /* Keep a score for each stretch of this length. */
};

struct period {
    uint32_t thread;
    uint64_t start;
    uint64_t instructions; /* 0 if unknown. */
    uint64_t branches[SCOPE_COUNT];
};

typedef ARRAY(uint64_t) count_list;

/* One design's mispredictions. */
struct misses {
    uint64_t total;
    count_list by_site, by_period;
};

struct scoring {
    struct design *const *designs;
    size_t design_count;
    struct window window;
    bool by_site;
    /* Told the share of the trace that is done, or a negative number. Returns false to give up. */
    bool (*watch)(void *context, double share);
    void *context;

    /* The results. Totals cover the sites that the subject selects. */
    struct period total;
    struct misses *misses;        /* By design. */
    count_list by_event;          /* Executions, with `by_site`. */
    ARRAY(struct period) periods; /* With an interval. */
    uint64_t longest_stream;      /* With a window, in its unit, and no further than its end. */
    double simulated_share;       /* Only from score_representatives. */
};

/* Free the results whether or not this succeeds. */
bool score_trace(struct scoring *scoring, struct subject *subject, struct bough_error *error);
void scoring_free(struct scoring *scoring);

/* Makes a predictor of each design, for a new stream. */
bool start_predictors(const struct scoring *scoring, const struct subject *subject,
                      struct predictor **predictors, struct bough_error *error);

/* How often a site was scored. Needs `by_site`. */
uint64_t scoring_executions(const struct scoring *scoring, const struct subject *subject,
                            enum scope scope, uint32_t site);

#endif
