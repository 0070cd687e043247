/* The two views that have a row per phase or per sample, and so grow with the run. */
#ifndef BOUGH_ANALYSIS_PHASES_PHASE_LISTING_H
#define BOUGH_ANALYSIS_PHASES_PHASE_LISTING_H

#include "analysis/phases/phases.h"

/* Runs the sampler, which must be new, over the subject. */
bool tabulate_phase_listing(struct subject *subject, struct sampler *sampler, enum phase_view view,
                            struct table *table, struct bough_error *error);

#endif
