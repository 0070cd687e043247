/* The report as a page. */
#ifndef BOUGH_REPORT_PAGE_REPORT_PAGE_H
#define BOUGH_REPORT_PAGE_REPORT_PAGE_H

#include "report/page/page.h"
#include "report/page/phase_data.h"

/* Asks for what the page shows. The phase data must join the findings' pass too. */
void request_for_page(const struct subject *subject, struct findings_options *options);

bool write_report_page(struct output *page, struct findings *findings, struct phase_data *phases,
                       struct bough_error *error);

#endif
