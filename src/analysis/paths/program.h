/* A run's functions, each with the control-flow graph of the code that ran. */
#ifndef BOUGH_ANALYSIS_PATHS_PROGRAM_H
#define BOUGH_ANALYSIS_PATHS_PROGRAM_H

#include "analysis/paths/fragments.h"
#include "graph/path_profile.h"

/* A block goes on past calls. */
struct block_place {
    uint32_t first, last; /* Fragments. */
};

struct edge_counts {
    uint64_t executed; /* From the arcs, with no regard to paths. */
    uint64_t apart;    /* On paths that were cut short, or not listed. */
};

struct function {
    struct cfg cfg;
    ARRAY(struct block_place) places;
    ARRAY(struct edge_counts) edge_counts;
    struct path_profile profile;
    uint64_t cut_paths, unlisted_paths;
};

struct program {
    struct subject *subject;
    struct arcs arcs;
    struct fragments fragments;
    ARRAY(struct function) functions; /* By address. */
    uint32_t *edge_of_link;           /* NO_EDGE inside a block. */
};

/* Makes one pass over the trace. The program must stay in place; free it whether or not this
 * succeeds. `counts_misses` is as in count_arcs. */
bool program_build(struct program *program, struct subject *subject, bool counts_misses,
                   struct bough_error *error);
void program_free(struct program *program);

/* As objdump shows it. */
uint64_t block_address(const struct program *program, const struct function *function,
                       uint32_t block);
/* The position of the block's last branch, or failing that of its start. May be NULL, and lasts as
 * long as the subject. */
const struct bough_frame *block_frame(const struct program *program,
                                      const struct function *function, uint32_t block);
/* The first branch from the function's entry. */
uint32_t function_site(const struct program *program, const struct function *function);
/* Its symbol, or MODULE+0xADDRESS. Free it. */
char *function_label(const struct program *program, const struct function *function);
/* Whether it passes the filters. --function may give a label. */
bool function_is_selected(const struct program *program, const struct function *function);

#endif
