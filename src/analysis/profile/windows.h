/* The choice of the chunks in which a long run is simulated. docs/report.md has the method. */
#ifndef BOUGH_ANALYSIS_PROFILE_WINDOWS_H
#define BOUGH_ANALYSIS_PROFILE_WINDOWS_H

#include "analysis/pass.h"

/* Both are by chunk, or NULL if the run is short enough to simulate whole. Free them. */
struct window_plan {
    uint8_t *uses;   /* enum chunk_use */
    double *weights; /* The chunks that a measured one stands for, itself included. */
    double doubt;    /* What a warm-up that was too short could still add to a count, as a share. */
};

struct window_plan plan_windows(const struct subject *subject);

#endif
