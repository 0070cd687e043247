/* The ways to a faster build, as shell commands. Those that tune runs are those that it prints. */
#ifndef BOUGH_TUNE_ROUTES_H
#define BOUGH_TUNE_ROUTES_H

#include "base/memory.h"

#include <stdbool.h>

enum step_kind { STEP_BUILD, STEP_TRAIN, STEP_TOOL };

/* It runs in the project's folder, with a folder for profiles in $P. */
struct step {
    enum step_kind kind;
    char *command;
};

/* A stage begins with the program that its base left, or else with the user's. */
struct stage {
    char *name; /* A route's, or one for messages. */
    bool is_route;
    int base; /* An earlier stage, or -1. */
    ARRAY(struct step) steps;
};

typedef ARRAY(struct stage) stage_list;

/* All are words for a shell. */
struct recipe {
    const char *build; /* NULL if there is only the program. */
    const char *program, *training;
};

/* Lists the routes that the installed tools allow, each after the stages that it needs. */
void plan_stages(stage_list *stages, const struct recipe *recipe);
void stages_free(stage_list *stages);

#endif
