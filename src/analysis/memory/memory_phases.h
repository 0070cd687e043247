/* The views of address and value phases. */
#ifndef BOUGH_ANALYSIS_MEMORY_MEMORY_PHASES_H
#define BOUGH_ANALYSIS_MEMORY_MEMORY_PHASES_H

#include "analysis/phases/sampler.h"
#include "analysis/subject.h"
#include "base/table.h"

enum memory_view {
    MEMORY_BY_SITE, /* A row for the addresses of each load or store, and one for its values. */
    MEMORY_LIST,    /* A row per phase. */
};

/* Gives a group of rows per granularity. Fails, saying how to record them, for a trace without
 * loads and stores; has_memory_accesses in trace/memory_reader.h tells beforehand. It applies the
 * subject's module and function filters to the loads and stores, and fails if none passes. */
bool tabulate_memory_phases(struct subject *subject, const struct granularities *granularities,
                            enum memory_view view, struct table *table, struct bough_error *error);

#endif
