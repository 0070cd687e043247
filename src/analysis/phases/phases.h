/* The views of branch phases. */
#ifndef BOUGH_ANALYSIS_PHASES_PHASES_H
#define BOUGH_ANALYSIS_PHASES_PHASES_H

#include "analysis/phases/ranking.h"
#include "analysis/subject.h"
#include "base/table.h"

enum phase_view {
    PHASES_BY_BRANCH,
    PHASES_SUMMARY,
    PHASES_CDF,
    PHASES_LIST,
    PHASES_SAMPLES,
    PHASES_LENGTHS
};

bool tabulate_phases(struct subject *subject, const struct granularities *granularities,
                     enum phase_view view, struct table *table, struct bough_error *error);

/* The rows of PHASES_SUMMARY and PHASES_CDF, from a sampler that has finished. */
void tabulate_phase_summary(struct subject *subject, const struct sampler *sampler,
                            struct table *table);
void tabulate_phase_cdf(struct subject *subject, const struct sampler *sampler,
                        struct table *table);

#endif
