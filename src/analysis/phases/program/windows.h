/* From a filter's part, instructions and phase to the spans that a pass keeps. */
#ifndef BOUGH_ANALYSIS_PHASES_PROGRAM_WINDOWS_H
#define BOUGH_ANALYSIS_PHASES_PROGRAM_WINDOWS_H

#include "analysis/subject.h"

/* Call it before any pass. A phase takes one of its own. */
bool choose_spans(struct subject *subject, struct bough_error *error);

#endif
