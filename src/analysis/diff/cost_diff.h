/* Two profiles compared by function, or by line. */
#ifndef BOUGH_ANALYSIS_DIFF_COST_DIFF_H
#define BOUGH_ANALYSIS_DIFF_COST_DIFF_H

#include "analysis/profile/profile.h"

enum { OLD, NEW, SIDES };

/* Its names are the new run's, unless only the old has it. */
struct compared_place {
    const char *module, *function, *file;
    uint32_t lines[SIDES];
    struct costs costs[SIDES];
    bool is_in[SIDES];
    uint32_t indirect_jumps[SIDES]; /* Of a function: its sites of that kind. */
};

typedef ARRAY(struct compared_place) place_list;

/* These give the selected places, by falling change in `metric`. Free `items`. The second needs the
 * costs by instruction. */
place_list compare_functions(const struct cost_profile *const profiles[static SIDES],
                             enum metric metric);
place_list compare_lines(const struct cost_profile *const profiles[static SIDES],
                         enum metric metric);

static inline double change_in(const struct compared_place *place, enum metric metric)
{
    return place->costs[NEW].of[metric] - place->costs[OLD].of[metric];
}

#endif
