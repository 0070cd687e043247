/* The views of `bough functions`. The profile has its contexts. */
#ifndef BOUGH_ANALYSIS_PROFILE_FUNCTION_VIEWS_H
#define BOUGH_ANALYSIS_PROFILE_FUNCTION_VIEWS_H

#include "analysis/profile/profile.h"

enum function_view {
    VIEW_FUNCTIONS,
    VIEW_MODULES,
    VIEW_CALLERS,
    VIEW_CALLEES,
    VIEW_TOP_DOWN,
    VIEW_BOTTOM_UP
};

struct function_view_options {
    enum function_view view;
    struct globs globs; /* For callers and callees. */
    enum metric metric; /* To sort by. */
    bool by_total;
    double least_share; /* Of the rows of a tree. */
};

/* Fails if the globs name no function. */
bool tabulate_functions(const struct cost_profile *profile,
                        const struct function_view_options *options, struct table *table,
                        struct bough_error *error);

/* Whether a routine passes the module and function filters. */
bool routine_is_selected(const struct cost_profile *profile, uint32_t routine);
const char *routine_module(const struct cost_profile *profile, uint32_t routine);
/* Also for NO_ROUTINE. */
const char *routine_name(const struct call_graph *graph, uint32_t routine);

/* For the trees, which have a file of their own. */
void tabulate_call_tree(const struct cost_profile *profile,
                        const struct function_view_options *options, struct table *table);

#endif
