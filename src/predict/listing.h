/* The predictors, their keys and their defaults, as a table. */
#ifndef BOUGH_PREDICT_LISTING_H
#define BOUGH_PREDICT_LISTING_H

#include "base/error.h"
#include "base/table.h"

/* A row for each predictor or, given a name, for each of its keys. */
bool tabulate_predictors(const char *name, struct table *table, struct bough_error *error);

#endif
