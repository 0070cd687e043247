/* Every strategy on every function of a trace. */
#ifndef BOUGH_ANALYSIS_PATHS_CONTEST_H
#define BOUGH_ANALYSIS_PATHS_CONTEST_H

#include "analysis/paths/policies.h"
#include "analysis/paths/verdicts.h"

/* Profiles the program's paths with their successions, and runs the policies as they come. */
bool profile_with_policies(struct program *program, struct policies *policies, size_t max_paths,
                           struct bough_error *error);

struct standings {
    struct outcome outcomes[STRATEGY_COUNT];
    uint64_t blocks;
    uint64_t exits_with_winning_links;
};

struct standings compare_strategies(const struct flows *flows, const struct function_flow *entry,
                                    const struct policies *policies);
/* The fewest early exits and paths outside any superblock; of equals, the least new code. */
enum strategy winner_of(const struct standings *standings);
void add_standings(struct standings *total, const struct standings *part);

#endif
