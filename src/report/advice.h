/* A finding in words. Text that is returned is to be freed. */
#ifndef BOUGH_REPORT_ADVICE_H
#define BOUGH_REPORT_ADVICE_H

#include "analysis/causes/findings.h"

/* Advice on either kind is to leave it. */
bool predicts_well(const struct finding *finding);
bool is_negligible(const struct findings *findings, const struct finding *finding);

/* The evidence for its cause. */
char *describe_cause(const struct findings *findings, const struct finding *finding);
/* What to try, and the most that it could save. */
char *advise(const struct findings *findings, const struct finding *finding);
/* A site's "FILE:LINE", or its module and address if it has no line; empty for NO_SITE. */
char *describe_line(struct locator *locator, uint32_t id);

#endif
