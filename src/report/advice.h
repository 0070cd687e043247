/* A finding in words. Text that is returned is to be freed. */
#ifndef BOUGH_REPORT_ADVICE_H
#define BOUGH_REPORT_ADVICE_H

#include "analysis/causes/findings.h"

/* Advice on either kind is to leave it. */
bool predicts_well(const struct findings *findings, const struct finding *finding);
bool is_negligible(const struct findings *findings, const struct finding *finding);

/* The evidence for its cause. */
char *describe_cause(const struct findings *findings, const struct finding *finding);
/* What to try and what that could save, or why to leave it. */
char *advise(struct findings *findings, const struct finding *finding);
/* The parts of that, where it is not to be left. */
bool needs_remedy(const struct findings *findings, const struct finding *finding);
char *describe_remedy(struct findings *findings, const struct finding *finding);
char *describe_saving(const struct findings *findings, const struct finding *finding,
                      const char *remedy);

/* Whether a function's name is one of those by which programs ask for memory, or give it back. */
bool is_allocator(const char *function);
/* The innermost frame outside the system's headers and libraries, or failing that the outermost. */
const struct bough_frame *own_frame(const struct bough_frame *frame);
/* "FUNCTION (FILE:LINE)", by that frame. */
char *describe_call(struct locator *locator, uint32_t call);
/* A site's "FILE:LINE", or its module and address if it has no line; empty for NO_SITE. */
char *describe_line(struct locator *locator, uint32_t id);

#endif
