/* Functions and paths as people and programs read them. Free each text. */
#ifndef BOUGH_ANALYSIS_PATHS_PATH_WORDS_H
#define BOUGH_ANALYSIS_PATHS_PATH_WORDS_H

#include "analysis/paths/program.h"
#include "symbols/site_cells.h"

/* The address of each block, separated by spaces. */
char *path_addresses(const struct program *program, const struct function *function,
                     struct trail path);
/* "parse.c:12 14 lex.h:3 parse.c:20": a file is named when it changes. Empty without lines. */
char *path_lines(const struct program *program, const struct function *function, struct trail path);
/* Its lines, or failing those its addresses. */
char *path_description(const struct program *program, const struct function *function,
                       struct trail path);
/* "loop" or "exit". Not to be freed. */
const char *path_ending(const struct function *function, struct trail path);

/* The site columns of a function's entry. A function with no symbol is named by its label. */
struct site_cells function_cells(const struct program *program, const struct function *function);

#endif
