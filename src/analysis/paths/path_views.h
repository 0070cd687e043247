/* The tables of `bough paths`. */
#ifndef BOUGH_ANALYSIS_PATHS_PATH_VIEWS_H
#define BOUGH_ANALYSIS_PATHS_PATH_VIEWS_H

#include "analysis/paths/verdicts.h"
#include "base/table.h"

enum path_view { PATHS_BY_PATH, PATHS_BY_FUNCTION, PATHS_BY_EDGE };

/* The figures of the whole run, and in words whether an edge profile is enough for it. */
void summarise_flows(const struct flows *flows, struct table *table);
void tabulate_flows(const struct flows *flows, enum path_view view, struct table *table);

#endif
