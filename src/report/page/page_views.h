/* The parts of the page that need further passes over the trace. A part that the trace cannot give
 * is {"problem": why}. */
#ifndef BOUGH_REPORT_PAGE_PAGE_VIEWS_H
#define BOUGH_REPORT_PAGE_PAGE_VIEWS_H

#include "analysis/phases/program/program_phases.h"
#include "analysis/subject.h"
#include "report/page/page.h"

json_t *describe_program_phases(struct program_phases *phases);
json_t *describe_paths(struct subject *subject);
json_t *describe_memory_phases(struct subject *subject);

#endif
