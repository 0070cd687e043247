/* A function's graph with its hot paths, in Graphviz's language. */
#ifndef BOUGH_REPORT_DOT_H
#define BOUGH_REPORT_DOT_H

#include "analysis/paths/verdicts.h"

#include <stdio.h>

enum { DEFAULT_DRAWN_BLOCKS = 60, COLOURED_PATHS = 3 };

/* Draws the greedy path, the hottest, and further paths while no more than `most_blocks` are drawn.
 * Edge N has the id "eN", and block N "bN". */
void write_dot(FILE *out, const struct program *program, const struct function_flow *entry,
               size_t most_blocks, bool with_title);

#endif
