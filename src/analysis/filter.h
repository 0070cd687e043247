/* Which branches a user asked to see. */
#ifndef BOUGH_ANALYSIS_FILTER_H
#define BOUGH_ANALYSIS_FILTER_H

#include "symbols/globs.h"
#include "symbols/locator.h"

/* A zeroed filter selects everything. A site must be in one of the modules, if any are given, and
 * in one of the functions. */
struct filter {
    struct globs modules, functions;
    struct globs regions; /* Functions, each with all that it calls. */
    uint32_t process, thread;
    const char *part, *phase;
    uint64_t phase_interval; /* 0 for the usual one. */
    uint64_t from, to;       /* In each thread's instructions. `to` is 0 for no such window. */
};

/* Whether it leaves out stretches of a thread. */
static inline bool filter_cuts(const struct filter *filter)
{
    return filter->regions.count > 0 || filter->part || filter->phase || filter->to;
}

static inline bool filter_picks_sites(const struct filter *filter)
{
    return filter->modules.count > 0 || filter->functions.count > 0;
}

bool filter_selects_site(const struct filter *filter, struct locator *locator, uint32_t site);
/* Whether one of the globs names the module, by its file or another name; or the site's function.
 */
bool globs_match_module(const struct globs *globs, struct locator *locator, uint32_t module);
bool globs_match_function(const struct globs *globs, struct locator *locator, uint32_t site);

/* These return NULL if the glob names some site's module or function. Otherwise they say, in text
 * to free, which names are near it or where to look. */
char *advise_on_module(struct locator *locator, const char *glob);
char *advise_on_function(struct locator *locator, const char *glob);
/* A line to free on the first glob that names nothing, or on none of the sites passing them all.
 * NULL if all is well. */
char *filter_complaint(const struct filter *filter, struct locator *locator);

#endif
