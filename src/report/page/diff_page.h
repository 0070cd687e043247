/* Two runs side by side, as a page. */
#ifndef BOUGH_REPORT_PAGE_DIFF_PAGE_H
#define BOUGH_REPORT_PAGE_DIFF_PAGE_H

#include "analysis/diff/diff.h"
#include "report/page/page.h"

/* The diff's profiles have their contexts and their code. */
bool write_diff_page(struct output *page, const struct diff *diff, struct bough_error *error);

#endif
