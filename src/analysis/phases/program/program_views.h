/* The views of whole-program phases. */
#ifndef BOUGH_ANALYSIS_PHASES_PROGRAM_PROGRAM_VIEWS_H
#define BOUGH_ANALYSIS_PHASES_PROGRAM_PROGRAM_VIEWS_H

#include "analysis/phases/program/program_phases.h"
#include "base/table.h"

/* Programs get a row per interval; people get a timeline and a row per phase. */
void tabulate_program_phases(const struct program_phases *phases, struct table *table);
/* Those rows per phase alone. */
void tabulate_phase_clusters(const struct program_phases *phases, struct table *table);

#endif
