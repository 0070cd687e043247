/* From cycles to time, by what the recorder measured of its machine. */
#ifndef BOUGH_ANALYSIS_CLOCK_H
#define BOUGH_ANALYSIS_CLOCK_H

#include "analysis/subject.h"

/* What the user says that a miss takes, or else what one took when recording. */
double miss_nanoseconds(const struct subject *subject);
/* The subject's code must have been loaded. */
double cycle_nanoseconds(const struct subject *subject);
/* The cycles of a miss, in a run that cannot be timed. */
double flat_penalty(const struct subject *subject);
/* The timing model's penalty, as in a timing job. */
uint32_t timed_penalty(const struct subject *subject);

#endif
