/* Compilers copy a branch when they unroll, peel and thread jumps. Conditional branches that share
 * a function, a line, a column and an inline chain are taken for copies of one source branch. */
#ifndef BOUGH_ANALYSIS_CAUSES_COPIES_H
#define BOUGH_ANALYSIS_CAUSES_COPIES_H

#include "analysis/subject.h"
#include "trace/catalog.h"

struct copy {
    uint32_t original; /* The first copy's site, which stands for them all. */
    uint32_t next;     /* The next copy, or NO_SITE. */
    uint8_t ordinal;   /* Wraps around. */
};

/* Free `sites`. */
struct copies {
    struct copy *sites;
};

struct copies find_copies(const struct subject *subject, const struct bough_counts *counts);

#endif
