/* Source and machine code, with the costs of each line or instruction. The profile has its costs
 * by instruction. */
#ifndef BOUGH_REPORT_ANNOTATE_H
#define BOUGH_REPORT_ANNOTATE_H

#include "analysis/profile/profile.h"

/* Programs get a row for each line. People get as many of the costliest as the table's limit, among
 * their neighbours. */
void tabulate_source(const struct cost_profile *profile, struct table *table);
/* A row for each instruction that ran, function by function, costliest first. People get as many
 * functions as the table's limit. Fails if the trace does not hold its code. */
bool tabulate_disassembly(const struct cost_profile *profile, struct table *table,
                          struct bough_error *error);

/* Tabs become spaces. Free it. */
char *expand_tabs(const char *line);

#endif
