/* A user's routines over a stored trace. */
#ifndef BOUGH_ANALYSIS_REPLAY_H
#define BOUGH_ANALYSIS_REPLAY_H

#include "analysis/subject.h"
#include "plugins/routines.h"

/* They are not finished if the trace cannot be read to its end. */
bool routines_replay(struct routines *routines, struct subject *subject, struct bough_error *error);

#endif
