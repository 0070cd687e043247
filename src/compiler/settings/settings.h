/* What bough's own options said, and the words that are left for clang. */
#ifndef BOUGH_COMPILER_SETTINGS_SETTINGS_H
#define BOUGH_COMPILER_SETTINGS_SETTINGS_H

#include "base/error.h"
#include "base/memory.h"

#include <stdint.h>

typedef ARRAY(const char *) word_list;

struct branch_choice {
    char *file;
    uint32_t line, column; /* A column of 0 matches any. */
    uint32_t number;       /* UNIT_NONE for an automatic one. */
};

struct settings {
    bool labels, instruments;
    const char *profile;

    word_list functions, files;
    ARRAY(struct branch_choice) branches;
    bool selects, all_functions, memory, immediate;

    bool no_correlation, no_inlining, no_superblocks, no_unrolling, no_linking;
    bool no_unpredictable, no_predictable, no_both_forms, no_weights, force, remarks;
    double growth; /* A fraction, or infinity; negative for the default. */

    word_list rest;
};

/* `words` ends with NULL. The settings are to be freed even on failure. */
bool settings_parse(struct settings *settings, char **words, struct bough_error *error);
void settings_free(struct settings *settings);

static inline bool settings_choose(const struct settings *settings)
{
    return settings->functions.count || settings->files.count || settings->branches.count;
}

#endif
