/* Counts by calling context, and makes the profile's call graph of them. */
#ifndef BOUGH_ANALYSIS_PROFILE_CONTEXT_METER_H
#define BOUGH_ANALYSIS_PROFILE_CONTEXT_METER_H

#include "analysis/profile/profile.h"

/* Joins the profile's pass. */
struct context_meter *context_meter_join(struct cost_profile *profile);
/* Call once the profile has its costs by function. */
void context_meter_finish(struct context_meter *meter);
void context_meter_free(struct context_meter *meter);

#endif
