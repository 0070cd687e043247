/* Profiles for the viewers that people already have. */
#ifndef BOUGH_REPORT_EXPORT_VIEWERS_H
#define BOUGH_REPORT_EXPORT_VIEWERS_H

#include "analysis/profile/profile.h"

#include <stdio.h>

/* `metric` is METRIC_COUNT if none was chosen. */
typedef void viewer_writer(FILE *out, const struct cost_profile *profile, enum metric metric);

/* The first needs all parts of a profile but the inlined frames, and the others its contexts. */
viewer_writer write_callgrind, write_folded_stacks, write_pprof;

/* Threads, calls and program phases as Chrome's trace events. Makes a pass of its own. */
bool write_trace_events(FILE *out, struct subject *subject, enum metric metric, bool exact,
                        struct bough_error *error);

#endif
