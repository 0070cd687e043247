/* The report as a page. */
#ifndef BOUGH_REPORT_PAGE_REPORT_PAGE_H
#define BOUGH_REPORT_PAGE_REPORT_PAGE_H

#include "analysis/causes/findings.h"
#include "analysis/phases/phase_lengths.h"
#include "analysis/phases/program/program_phases.h"
#include "report/page/page.h"

/* The costliest findings that a page holds, which must have been judged. */
enum { PAGE_FINDINGS = 1000 };

/* What the page needs of the report's pass, beside the findings. Zeroed, it is empty. */
struct page_facts {
    struct sampler sampler;
    struct phase_lengths lengths;
    struct program_phases phases;
};

/* Has the findings gather these too. They must stay in place. */
void page_facts_request(struct page_facts *facts, struct findings_options *options);
void page_facts_free(struct page_facts *facts);

bool write_report_page(struct output *page, struct findings *findings, struct page_facts *facts,
                       struct bough_error *error);

#endif
