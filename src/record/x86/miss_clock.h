/* Times a misprediction and a cycle on this processor, for the report's estimates. */
#ifndef BOUGH_RECORD_X86_MISS_CLOCK_H
#define BOUGH_RECORD_X86_MISS_CLOCK_H

/* Takes about two milliseconds. */
double time_a_miss_in_nanoseconds(void);
/* Takes a quarter of one. */
double time_a_cycle_in_nanoseconds(void);

#endif
