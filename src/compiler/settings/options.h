/* The options of cc, c++ and rewrite. bough shows them in its help, and bough-compiler parses them.
 */
#ifndef BOUGH_COMPILER_SETTINGS_OPTIONS_H
#define BOUGH_COMPILER_SETTINGS_OPTIONS_H

#include <argp.h>

enum compiler_option {
    OPTION_INSTRUMENT = 0x100,
    OPTION_LABEL,
    OPTION_OPTIMIZE,

    OPTION_ONLY_FUNCTION,
    OPTION_ONLY_FILE,
    OPTION_ONLY_BRANCH,
    OPTION_SELECTS,
    OPTION_ALL_FUNCTIONS,
    OPTION_MEMORY,
    OPTION_IMMEDIATE,

    OPTION_NO_CORRELATION,
    OPTION_NO_INLINING,
    OPTION_NO_SUPERBLOCKS,
    OPTION_NO_UNROLLING,
    OPTION_NO_LINKING,
    OPTION_NO_UNPREDICTABLE,
    OPTION_NO_PREDICTABLE,
    OPTION_NO_BOTH_FORMS,
    OPTION_NO_WEIGHTS,
    OPTION_GROWTH,
    OPTION_FORCE,
    OPTION_REMARKS,
};

static const struct argp_option compiler_options[] = {
    {NULL, 0, NULL, 0, "What to do:", 1},
    {"instrument", OPTION_INSTRUMENT, NULL, 0, "Report branches as the program runs", 0},
    {"label", OPTION_LABEL, NULL, 0, "Only number the branches, for --instrument later", 0},
    {"optimize", OPTION_OPTIMIZE, "PROFILE", 0, "Transform by a profile from bough correlate", 0},

    {NULL, 0, NULL, 0, "Labelling and instrumenting (the first three repeat, and add up):", 2},
    {"function", OPTION_ONLY_FUNCTION, "GLOB", 0, "Only functions whose name matches", 0},
    {"file", OPTION_ONLY_FILE, "GLOB", 0, "Only branches in source files whose name matches", 0},
    {"branch", OPTION_ONLY_BRANCH, "FILE:LINE[:COLUMN][=N]", 0,
     "Only the branches there; with N (0 to 999), under that number", 0},
    {"selects", OPTION_SELECTS, NULL, 0, "Also conditional moves, as if they were branches", 0},
    {"all-functions", OPTION_ALL_FUNCTIONS, NULL, 0, "Also functions that have no branch", 0},
    {"memory", OPTION_MEMORY, NULL, 0, "Also call _bt_load and _bt_store", 0},
    {"immediate", OPTION_IMMEDIATE, NULL, 0, "Report each branch at once, not a few together", 0},

    {NULL, 0, NULL, 0, "Optimizing:", 3},
    {"no-correlation", OPTION_NO_CORRELATION, NULL, 0, "Copy no blocks for correlated branches", 0},
    {"no-inlining", OPTION_NO_INLINING, NULL, 0, "Inline nothing for correlation across calls", 0},
    {"no-superblocks", OPTION_NO_SUPERBLOCKS, NULL, 0, "Form no superblocks", 0},
    {"no-unrolling", OPTION_NO_UNROLLING, NULL, 0, "Unroll no superblock", 0},
    {"no-linking", OPTION_NO_LINKING, NULL, 0, "Link no superblocks by phase", 0},
    {"no-unpredictable", OPTION_NO_UNPREDICTABLE, NULL, 0,
     "Leave all branches and selects as they are", 0},
    {"no-predictable", OPTION_NO_PREDICTABLE, NULL, 0, "Make no branch of a predictable select", 0},
    {"no-both-forms", OPTION_NO_BOTH_FORMS, NULL, 0, "Never keep a branch beside a select", 0},
    {"no-weights", OPTION_NO_WEIGHTS, NULL, 0, "Set no branch weights or entry counts", 0},
    {"growth", OPTION_GROWTH, "PERCENT", 0,
     "How much a file may grow, or 'unlimited' (10%, or 2,000 instructions if that is more)", 0},
    {"force", OPTION_FORCE, NULL, 0, "Transform wherever possible, whether or not it pays", 0},
    {"remarks", OPTION_REMARKS, NULL, 0, "Say what was done to each function, or why not", 0},
    {0},
};

#endif
