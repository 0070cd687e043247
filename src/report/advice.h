/* A finding in words. Each function returns text to free. */
#ifndef BOUGH_REPORT_ADVICE_H
#define BOUGH_REPORT_ADVICE_H

#include "analysis/findings.h"

/* The evidence for its cause. */
char *describe_cause(const struct findings *findings, const struct finding *finding);
/* What to try, and the most that it could save. */
char *advise(const struct findings *findings, const struct finding *finding);
/* A site's "FILE:LINE", or its module and address if it has no line; empty for NO_SITE. */
char *describe_line(struct locator *locator, uint32_t site);

#endif
