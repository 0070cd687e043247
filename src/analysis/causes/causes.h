/* What governs a branch. A source branch is judged once, whatever copies it has. */
#ifndef BOUGH_ANALYSIS_CAUSES_CAUSES_H
#define BOUGH_ANALYSIS_CAUSES_CAUSES_H

#include "analysis/causes/by_caller.h"
#include "analysis/causes/flow_graph.h"
#include "analysis/causes/leader.h"
#include "analysis/causes/pattern.h"
#include "analysis/profile/profile.h"

enum cause {
    CAUSE_COLD,
    CAUSE_BIASED,
    CAUSE_PHASED,
    CAUSE_LOOP_EXIT,
    CAUSE_PERIODIC,
    CAUSE_CORRELATED,
    CAUSE_RANDOM,
    CAUSE_INDIRECT,
    CAUSE_BY_CALLER,
    CAUSE_NEEDLESS_SELECT,
    CAUSE_UNSAMPLED, /* It ran often enough, but not in the windows. It has no name. */
};

const char *cause_name(enum cause cause);

struct verdict {
    enum cause cause;
    uint64_t executed; /* By the copies that the pattern describes. */
    struct pattern pattern;
    struct leaders leaders;
    struct caller_split callers; /* That decide it, or that tell its phases apart. */
    double exit_share;           /* Of a loop exit's executions. */
    bool memorised; /* It predicts well only because a long, irregular sequence repeats. */
    struct timeline timeline;
};

struct judge {
    const struct subject *subject;
    const struct cost_profile *profile;
    const struct bough_counts *counts;
    const struct excerpt *excerpt;
    struct copies copies;
    struct flow_graph graph;
    bool knows_loops; /* Whether the trace has the jumps and targets that show them. */
    bool *inverted;   /* By site: it is taken when its source branch's first copy is not. */
    /* A site's places in the excerpt are places[first_place[site]] up to the next site's. */
    uint32_t *first_place, *places;
};

/* The profile, and the excerpt of its pass, outlive the judge. */
void judge_init(struct judge *judge, const struct cost_profile *profile,
                const struct excerpt *excerpt);
/* Gathers the evidence on the sites marked in `wanted`, in one sweep, dropping any earlier. */
void judge_prepare(struct judge *judge, const bool *wanted);
/* Of a site that was prepared. */
struct history history_of(const struct judge *judge, uint32_t site);
/* All copies of the site must have been prepared. Free the verdict's timeline. */
struct verdict judge_branch(struct judge *judge, uint32_t site);
void judge_free(struct judge *judge);

#endif
