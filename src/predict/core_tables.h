/* The predictors built into `core`: a TAGE whose tagged tables, as in Intel's cores, are indexed by
 * the path of taken branches; the same again for indirect targets; and a stack for returns. They
 * share that path, and so run in one loop. A branch that keeps going one way, or has had only one
 * target, bypasses the tables.
 *
 * Left out: the wrong path, and any delay before an update. */
#ifndef BOUGH_PREDICT_CORE_TABLES_H
#define BOUGH_PREDICT_CORE_TABLES_H

#include "predict/cpus.h"
#include "predict/predictor.h"

struct core_tables;

/* The bits that the tables of one scope hold. */
uint64_t core_tables_bits(const struct predictor_geometry *geometry, enum scope scope);

struct core_tables *core_tables_create(const struct predictor_geometry *geometry);
void core_tables_free(struct core_tables *core);
void core_tables_begin(struct core_tables *core, const struct stream_start *start);
/* As predictor_run, for directions, indirect targets and returns together. Takes marks. */
size_t core_tables_run(struct core_tables *core, const struct bough_batch *batch, uint32_t *misses);

#endif
