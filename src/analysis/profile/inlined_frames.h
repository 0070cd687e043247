/* Gives inlined functions frames of their own in the call tree. */
#ifndef BOUGH_ANALYSIS_PROFILE_INLINED_FRAMES_H
#define BOUGH_ANALYSIS_PROFILE_INLINED_FRAMES_H

#include "analysis/profile/profile.h"

/* Needs the costs by instruction, and a tree that is not yet in the graph's sums. Those sums are
 * then exact. In one context, a function's own cost is split as it is in the whole run. */
void add_inlined_frames(struct cost_profile *profile);

#endif
