/* Functions' graphs as pictures, by Graphviz. */
#ifndef BOUGH_REPORT_PAGE_SVG_H
#define BOUGH_REPORT_PAGE_SVG_H

#include "report/dot.h"

/* Sets a picture, to free, for each entry; or none, if `dot` cannot be run. */
void draw_svgs(const struct program *program, const struct function_flow *const *entries,
               size_t count, size_t most_blocks, char **pictures);

#endif
