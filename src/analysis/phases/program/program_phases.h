/* The phases of a whole program, and the branches that change phase at their borders. */
#ifndef BOUGH_ANALYSIS_PHASES_PROGRAM_PROGRAM_PHASES_H
#define BOUGH_ANALYSIS_PHASES_PROGRAM_PROGRAM_PHASES_H

#include "analysis/phases/program/activity.h"
#include "analysis/phases/program/clusters.h"

#define NO_BORDER UINT32_MAX

struct program_phases {
    struct subject *subject;
    struct activity activity;
    struct clustering clustering;
    uint32_t *nearest_border; /* By interval: the first of a new phase, if within one of it. */
    uint32_t *flips;          /* By interval. */
    uint32_t *site_flips, *site_border_flips;
};

/* Makes a pass. Branches' own phases are found at `granularity`. Free the phases whether or not
 * this succeeds. */
bool find_program_phases(struct program_phases *phases, struct subject *subject,
                         const struct cluster_options *options, uint32_t granularity,
                         struct bough_error *error);
/* The rest of that, for those who have had the activity watched in a pass of theirs. */
void cluster_program_phases(struct program_phases *phases, size_t most_clusters);
void program_phases_free(struct program_phases *phases);

#endif
