/* The edge profile: how often each branch ran and was taken. */
#ifndef BOUGH_ANALYSIS_BRANCHES_H
#define BOUGH_ANALYSIS_BRANCHES_H

#include "analysis/subject.h"
#include "base/table.h"

/* `all` adds jumps, calls and returns to the conditional branches. */
bool tabulate_edge_profile(struct subject *subject, bool all, struct table *table,
                           struct bough_error *error);

/* "conditional", "indirect-call", "signal" and so on. */
const char *site_kind_name(const struct bough_site *site);

#endif
