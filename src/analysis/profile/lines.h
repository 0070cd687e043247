/* Costs by source line. The profile has its costs by instruction. */
#ifndef BOUGH_ANALYSIS_PROFILE_LINES_H
#define BOUGH_ANALYSIS_PROFILE_LINES_H

#include "analysis/profile/profile.h"

/* Code without lines makes one of these for each function, with no file. */
struct profiled_line {
    const char *file;
    uint32_t line;
    uint32_t site; /* In the function that spends most on it. */
    struct costs costs;
};

typedef ARRAY(struct profiled_line) line_list;

/* The selected lines, costliest first. With `by_function`, a line has an item for each function
 * that it was compiled into. Free `items`. */
line_list profile_lines(const struct cost_profile *profile, bool by_function);

#endif
