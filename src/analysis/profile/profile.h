/* What a run cost: by site, and on request by calling context and by instruction. The report,
 * `functions`, `annotate`, `diff`, the page and the exports all read it.
 *
 * Calls and instructions are exact. Misses and cycles are estimates if there are windows. */
#ifndef BOUGH_ANALYSIS_PROFILE_PROFILE_H
#define BOUGH_ANALYSIS_PROFILE_PROFILE_H

#include "analysis/profile/call_graph.h"
#include "analysis/profile/code_profile.h"
#include "analysis/profile/ledger.h"
#include "analysis/sampling/sample.h"

enum profile_part {
    PROFILE_CONTEXTS = 1,
    PROFILE_CODE = 2,
    PROFILE_INLINED = 4, /* Both of those, with inlined functions as frames of their own. */
    PROFILE_CALL_SITES =
        8,              /* Edges by call site, and the metrics that only callgrind's format has. */
    PROFILE_JUMPS = 16, /* With the code, the targets of indirect jumps. */
};

struct profile_request {
    unsigned parts; /* enum profile_part */
    bool exact;
    /* Lets others share its pass. May be NULL. */
    bool (*join)(void *context, struct pass *pass, struct bough_error *error);
    void *context;
    bool needs_every_event;
};

struct cost_profile {
    struct subject *subject;
    struct profile_request request;
    struct pass pass;
    bool is_timed; /* Otherwise cycles have a flat price. */

    uint32_t site_count;
    struct estimate *misses; /* By site. */
    struct costs total;      /* Of the sites that the filters select. */
    double run_cycles;       /* Of all sites. */
    size_t windows;          /* 0 if all was simulated. */
    double simulated_share;
    double misses_error, cycles_error; /* Of the totals, as shares of them; see struct estimate. */

    ARRAY(struct costs) by_function; /* Their own, by their sites; stubs are functions here. */
    struct call_graph graph;         /* With PROFILE_CONTEXTS. */
    struct code_profile code;        /* With PROFILE_CODE. */

    /* What the estimates are made from. */
    struct run_sample sample;
    struct ledger sites;
    ARRAY(struct rates) function_rates;
    struct context_meter *meter;
    ARRAY(uint32_t) rows;
};

/* The profile must stay in place. Free it whether or not this succeeds. */
bool profile_costs(struct cost_profile *profile, struct subject *subject,
                   const struct profile_request *request, struct bough_error *error);
void cost_profile_free(struct cost_profile *profile);

/* Of a site's events, and the code since the event before each. */
struct costs site_costs(const struct cost_profile *profile, uint32_t site);
/* The rates of the whole run, as far as it has been seen. */
struct rates run_rates(const struct cost_profile *profile);

static inline uint64_t site_misses(const struct cost_profile *profile, uint32_t site)
{
    return (uint64_t)llround(profile->misses[site].value);
}

static inline bool counts_accesses(const struct cost_profile *profile)
{
    return profile->request.parts & PROFILE_CALL_SITES && subject_is_timed(profile->subject) &&
           subject_has_caches(profile->subject);
}

/* Whether a site ran, and is one that a predictor could get wrong. Returns count only if it did. */
bool profile_scores(const struct cost_profile *profile, uint32_t site);

#endif
