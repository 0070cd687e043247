/* The report's first lines: where the time goes, and whether branches are the problem. */
#ifndef BOUGH_REPORT_VERDICT_H
#define BOUGH_REPORT_VERDICT_H

#include "analysis/causes/findings.h"

/* The sentences alone. */
void remark_on_time(struct findings *findings, struct table *table);
/* Those, and a group of rows for the costliest functions. */
void tabulate_verdict(struct findings *findings, struct table *table);

#endif
