/* Exact counts by site, from the trace's own tables where they serve, and otherwise from a pass. */
#ifndef BOUGH_ANALYSIS_CENSUS_H
#define BOUGH_ANALYSIS_CENSUS_H

#include "analysis/pass.h"

/* Fills in the subject's census, unless it is there. `facts` may have BOUGH_INSTRUCTIONS. */
bool take_census(struct subject *subject, unsigned facts, struct bough_error *error);

/* The same, but if a pass is needed it joins this one, which must read every chunk. */
void census_join(struct pass *pass, unsigned facts);

/* Takes the census of a subject that is cut, whose totals must be known before any other pass.
 * Fails if one of its regions never ran. */
bool check_cut(struct subject *subject, struct bough_error *error);

/* The instructions of the sites that the filters select; 0 if unknown. Needs their census if there
 * are such filters. */
uint64_t selected_instructions(struct subject *subject);

#endif
