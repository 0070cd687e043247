/* Has Graphviz lay out a function's graph. */
#ifndef BOUGH_REPORT_PAGE_SVG_H
#define BOUGH_REPORT_PAGE_SVG_H

#include "report/dot.h"

/* Free the result. NULL if Graphviz's dot cannot be run. */
char *draw_svg(const struct program *program, const struct function_flow *entry,
               size_t most_blocks);

#endif
