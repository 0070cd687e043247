/* The branches that a predictor cannot learn, and why. */
#ifndef BOUGH_REPORT_HARD_BRANCHES_H
#define BOUGH_REPORT_HARD_BRANCHES_H

#include "analysis/causes/findings.h"

/* Every finding must have been judged. */
void tabulate_hard_branches(const struct findings *findings, struct table *table);

#endif
