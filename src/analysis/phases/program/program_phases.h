/* The view of whole-program phases. */
#ifndef BOUGH_ANALYSIS_PHASES_PROGRAM_PROGRAM_PHASES_H
#define BOUGH_ANALYSIS_PHASES_PROGRAM_PROGRAM_PHASES_H

#include "analysis/miss_model.h"
#include "analysis/phases/program/clusters.h"
#include "base/table.h"

/* Programs get a row per interval in `table`; people get a timeline and a row per phase. `phases`,
 * if not NULL, gets those rows per phase too. Branches' own phases are found at `granularity`. */
bool tabulate_program_phases(struct subject *subject, struct miss_model *model,
                             const struct cluster_options *options, uint32_t granularity,
                             struct table *table, struct table *phases, struct bough_error *error);

#endif
