/* Charges what happens in libraries, and in the system's headers, to the program's own call that
 * led there. */
#ifndef BOUGH_ANALYSIS_CAUSES_CALLERS_H
#define BOUGH_ANALYSIS_CAUSES_CALLERS_H

#include "analysis/pass.h"

/* The program's own calls that are kept of a chain, so that thin wrappers can be passed over. */
enum { KEPT_CALLS = 4 };

struct caller_share {
    uint32_t call;  /* A site, or NO_SITE. */
    uint32_t entry; /* The library's function that it led to. */
    double part, whole;
};

/* Set `subject`, and zero the rest. */
struct callers {
    struct subject *subject;
    ARRAY(uint8_t) owners; /* By site. */

    ARRAY(uint64_t) ticks; /* By context, until the tree is next read. */
    uint64_t all_ticks;
    struct interner pairs; /* Of a site and a context, likewise. */
    ARRAY(uint64_t) pair_misses;

    struct interner chains; /* Of a site, or NO_SITE for time; an entry; and the calls. */
    ARRAY(double) chain_costs;

    ARRAY(struct caller_share) worst; /* By site: the call that most of its misses came under. */
    /* Each call's share of the run's time, by the function that it led to. Costliest first. */
    ARRAY(struct caller_share) library_calls;
};

/* Whether a site is in none of the user's own source: in a library, or a header of one. */
bool is_foreign(struct callers *callers, uint32_t site);

void callers_take(struct callers *callers, const struct slice *slice, size_t context_count);
/* Call before the contexts change, and after the last slice. */
void callers_read_tree(struct callers *callers, const struct context_tree *tree);
/* Fills in the results. The subject has its census. */
void callers_conclude(struct callers *callers);
/* Its `call` is NO_SITE unless it has over a tenth of the site's misses. */
struct caller_share callers_worst(const struct callers *callers, uint32_t site);
void callers_free(struct callers *callers);

#endif
