/* What the report keeps of its pass, beside the profile. */
#ifndef BOUGH_ANALYSIS_CAUSES_EVIDENCE_H
#define BOUGH_ANALYSIS_CAUSES_EVIDENCE_H

#include "analysis/causes/callers.h"
#include "analysis/causes/excerpt.h"
#include "timing/what_if.h"

/* Zeroed, it is empty. */
struct evidence {
    const struct pass *pass;
    struct excerpt excerpt;
    struct callers callers;
    struct timed_excerpt timed;
    ARRAY(uint32_t) entries, contexts;
};

void evidence_join(struct evidence *evidence, struct pass *pass);
void evidence_free(struct evidence *evidence);

#endif
