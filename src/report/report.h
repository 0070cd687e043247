/* The report: the costliest branches, why, and what to try. */
#ifndef BOUGH_REPORT_REPORT_H
#define BOUGH_REPORT_REPORT_H

#include "analysis/causes/findings.h"
#include "base/table.h"
#include "report/asides/aside.h"
#include "report/sources.h"

/* Findings that fit one screen. */
enum { REPORT_TOP = 8 };

/* People get a row per source branch; programs get one per site. Every finding that the table
 * shows must have been judged. `brief` leaves out, for people, those that cost next to nothing. */
void tabulate_report(struct findings *findings, const aside_states *asides, bool brief,
                     struct table *table);

/* The parts that the page shares. */
void summarise_findings(const struct findings *findings, struct table *table);
/* Remarks on the run as a whole; symbols are sought for the first `shown` findings. */
void remark_on_findings(const struct findings *findings, size_t shown, struct table *table);
/* Where the program's own code comes in, for a branch that was inlined or lies in a library; else
 * empty. Free it. */
char *describe_context(const struct findings *findings, struct sources *sources, uint32_t site);

#endif
