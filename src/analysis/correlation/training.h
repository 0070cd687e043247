/* From a trace to a profile. */
#ifndef BOUGH_ANALYSIS_CORRELATION_TRAINING_H
#define BOUGH_ANALYSIS_CORRELATION_TRAINING_H

#include "analysis/correlation/profile.h"
#include "analysis/subject.h"

/* Makes one pass. Free the profile whether or not this succeeds. */
bool profile_train(struct profile *profile, struct subject *subject, uint32_t depth,
                   struct bough_error *error);

#endif
