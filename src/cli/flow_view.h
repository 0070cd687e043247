/* What the commands that profile paths have in common. */
#ifndef BOUGH_CLI_FLOW_VIEW_H
#define BOUGH_CLI_FLOW_VIEW_H

#include "analysis/paths/contest.h"
#include "cli/view.h"

/* clang-format off */
#define MAX_PATHS_OPTION(key)                                                                      \
    {"max-paths", key, "N", 0, "Distinct paths to list; later ones are counted apart (4000000)", 0}
/* clang-format on */

void take_max_paths(const char *value);

struct profiled_trace {
    struct subject subject;
    struct program program;
    struct flows flows;
};

/* Opens a trace and profiles its paths; and runs `policies`, if not NULL. Warns of paths that were
 * not listed. Close the trace whether or not this succeeds. */
bool open_profiled(struct profiled_trace *trace, const struct arguments *arguments,
                   const char *path, struct policies *policies, struct bough_error *error);
void close_profiled(struct profiled_trace *trace);

#endif
