/* Finds the same branch in two traces, across rebuilds, moved folders and shifted lines. */
#ifndef BOUGH_ANALYSIS_DIFF_MATCHING_H
#define BOUGH_ANALYSIS_DIFF_MATCHING_H

#include "analysis/subject.h"

#define UNMATCHED UINT32_MAX

/* A source branch, as one trace saw it. */
struct compared_branch {
    uint32_t site;    /* Its most executed copy. */
    uint32_t partner; /* An index into the other side's branches, or UNMATCHED. */
    uint64_t executed, mispredicts;
};

struct match_side {
    struct subject *subject;
    ARRAY(struct compared_branch) branches;
};

/* Sets the partners, which must start as UNMATCHED. */
void match_branches(struct match_side *before, struct match_side *after);

#endif
