/* Builds a program by every route, checks the builds, and races them against the original. */
#ifndef BOUGH_TUNE_TUNE_H
#define BOUGH_TUNE_TUNE_H

#include "base/table.h"
#include "symbols/globs.h"
#include "tune/routes.h"
#include "tune/workspace.h"

#include <stdio.h>

struct tune_request {
    const char *build;     /* A shell command, or NULL. */
    char *const *training; /* The program and its arguments. */
    char *const *timing;   /* The arguments to time it on, or NULL for the same. */
    const char *input;     /* The file that it reads as its standard input. */
    struct globs routes;   /* Empty for all. */
    size_t rounds;         /* 0 to choose. */
    bool compares_only_status;
};

typedef ARRAY(char *) word_list; /* Ends with NULL. */

struct workload {
    word_list words;
    int status; /* These are the original's. */
    uint64_t digest;
    double seconds;
};

struct candidate {
    const char *name;
    int stage; /* -1 for the original. */
    char *path;
    bool is_correct;
    ARRAY(double) seconds, changes; /* By round. The second is against the original's time. */
};

struct tuning {
    const struct tune_request *request;
    struct workspace workspace;
    char *original;     /* The user's program, by its whole path. */
    char *slot;         /* Where the build at hand stands in for it. */
    char *output, *log; /* Of the last job. */
    bool is_inside;     /* The program is under the current folder. */
    struct workload training, timing;
    stage_list stages, shown_stages;    /* The second have the user's own paths. */
    ARRAY(struct candidate) candidates; /* The original first. */
    size_t kept;
};

/* These three run in turn, and say what they are doing. Free the tuning whatever they return. */
bool tuning_begin(struct tuning *tuning, const struct tune_request *request,
                  struct bough_error *error);
bool build_candidates(struct tuning *tuning, struct bough_error *error);
bool race_candidates(struct tuning *tuning, struct bough_error *error);
void tuning_free(struct tuning *tuning);

void tabulate_tuning(const struct tuning *tuning, struct table *table);
/* The commands that make the build that was kept, which is not the original. */
void print_recipe(const struct tuning *tuning, FILE *out);

/* Runs the original, for the results that the others must give. */
bool learn_workloads(struct tuning *tuning, struct bough_error *error);
/* Puts a build in the slot. */
bool install_build(const struct tuning *tuning, const char *path, struct bough_error *error);

#endif
