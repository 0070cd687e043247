/* What a trace holds. */
#ifndef BOUGH_ANALYSIS_INFO_H
#define BOUGH_ANALYSIS_INFO_H

#include "analysis/subject.h"
#include "base/table.h"

enum info_rows { INFO_SUMMARY_ONLY, INFO_MODULES, INFO_THREADS, INFO_PARTS, INFO_ANY_PARTS };

bool tabulate_info(struct subject *subject, enum info_rows rows, struct table *table,
                   struct bough_error *error);

#endif
