/* The report as a page. */
#ifndef BOUGH_REPORT_PAGE_REPORT_PAGE_H
#define BOUGH_REPORT_PAGE_REPORT_PAGE_H

#include "analysis/causes/findings.h"
#include "analysis/phases/phase_lengths.h"
#include "report/page/page.h"

/* The costliest findings that a page holds, which must have been judged. */
enum { PAGE_FINDINGS = 1000 };

/* The sampler, with `lengths` listening, has seen the whole trace. */
bool write_report_page(struct output *page, const struct findings *findings,
                       const struct sampler *sampler, struct phase_lengths *lengths,
                       struct bough_error *error);

#endif
