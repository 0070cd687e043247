/* The order of branches by how much their phases matter. */
#ifndef BOUGH_ANALYSIS_PHASES_RANKING_H
#define BOUGH_ANALYSIS_PHASES_RANKING_H

#include "analysis/phases/sampler.h"
#include "analysis/subject.h"

/* The selected branches that have a full sample at one granularity, by falling phase gain. Free
 * `sites.items`. */
struct eligible_branches {
    ARRAY(uint32_t) sites;
    uint64_t phased;
};

struct eligible_branches rank_eligible(struct subject *subject, const struct sampler *sampler,
                                       size_t granularity);

#endif
