/* The hottest paths of the busiest functions, with their graphs, for a page. */
#ifndef BOUGH_REPORT_PAGE_PATH_DATA_H
#define BOUGH_REPORT_PAGE_PATH_DATA_H

#include "analysis/subject.h"

#include <jansson.h>

/* A new reference: the view, or a string that says why there is none. Paths need two passes of
 * their own, so a long run's are those of a few stretches. */
json_t *describe_paths(struct subject *subject);

#endif
