/* The rule by which a loop that has both forms of a decision chooses between them. The optimiser
 * compiles it into the program, and training runs it to learn what it would save.
 *
 * Without a branch, the outcomes are shifted into a history. Once that repeats itself, the branch
 * is used for a stint, and costs only a count. */
#ifndef BOUGH_ANALYSIS_CORRELATION_STEADINESS_H
#define BOUGH_ANALYSIS_CORRELATION_STEADINESS_H

#include <stdbool.h>
#include <stdint.h>

/* Most short periods divide the first, and it divides the second. */
enum { STEADY_PERIOD = 24, STEADY_STINT = 42 * STEADY_PERIOD };

/* No shift of it repeats itself. */
#define FIRST_HISTORY UINT64_C(0x9e3779b97f4a7c15)

struct steadiness {
    uint64_t history;
    uint32_t stint_left;
};

/* Returns whether this execution used the branch. */
static inline bool steadiness_take(struct steadiness *state, bool outcome)
{
    if (state->stint_left > 0) {
        state->stint_left--;
        return true;
    }
    state->history = state->history << 1 | outcome;
    if ((uint32_t)state->history == (uint32_t)(state->history >> STEADY_PERIOD))
        state->stint_left = STEADY_STINT;
    return false;
}

#endif
