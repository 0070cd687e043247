/* The second pass over a trace: follows it through the graphs, with a frame for each open call. */
#ifndef BOUGH_ANALYSIS_PATHS_WALKER_H
#define BOUGH_ANALYSIS_PATHS_WALKER_H

#include "analysis/paths/path_table.h"

struct walk_options {
    size_t max_paths;
    /* Told of each whole path as it ends, and of the one before in that call. May be NULL. */
    void (*on_path)(void *context, uint32_t function, uint32_t before, uint32_t path);
    void *context;
};

/* Fills in the functions' profiles, but for the successions. */
bool profile_paths(struct program *program, const struct walk_options *options,
                   struct bough_error *error);

#endif
