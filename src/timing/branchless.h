/* If-conversion, on timed events: both sides of a branch become one block that ends in selects. */
#ifndef BOUGH_TIMING_BRANCHLESS_H
#define BOUGH_TIMING_BRANCHLESS_H

#include "timing/front_end.h"

/* The events after a branch among which its sides must join. */
enum { SIDE_EVENTS = 3 };

/* Set `site`, and zero the rest. */
struct if_conversion {
    uint32_t site;
    struct timed_event sides[2][SIDE_EVENTS]; /* What most often follows each outcome. */
    uint32_t votes[2];
    uint32_t join;              /* The site at which they are together again. */
    struct timed_block *merged; /* Free it. */
};

void conversion_study(struct if_conversion *conversion, const struct timed_event *events,
                      size_t count);
/* Makes the merged block. Fails if the sides are long, make a call or do not join. */
bool conversion_plan(struct if_conversion *conversion, const struct cpu *cpu);
/* Writes the events as they would then be, which are no more, and returns their number. */
size_t conversion_apply(const struct if_conversion *conversion, const struct timed_event *events,
                        size_t count, struct timed_event *changed);

#endif
