/* What `record` and `run` share. */
#ifndef BOUGH_CLI_RECORDING_H
#define BOUGH_CLI_RECORDING_H

#include "cli/command.h"
#include "record/front.h"
#include "record/record.h"

enum {
    OPTION_START_AT = FIRST_LONG_OPTION,
    OPTION_SKIP,
    OPTION_LIMIT,
    OPTION_MEMORY,
    OPTION_PAUSED,
    OPTION_MARKERS,
    OPTION_COLLECT_OFF,
    OPTION_WAIT_ALL,
    OPTION_CACHE,
    OPTION_CACHE_GEOMETRY,
    OPTION_NO_PREFETCH,
    OPTION_SELECTS,
    OPTION_FEATURES,
    FIRST_OWN_RECORDING_OPTION,
};

/* clang-format off */
#define RECORDING_OPTIONS                                                                          \
    {"output", 'o', "TRACE", 0, "Where to write the trace (trace.bough)", 0},                      \
    {"memory", OPTION_MEMORY, NULL, 0, "Record the addresses and values of loads and stores", 0},  \
    {"cache", OPTION_CACHE, NULL, 0, "Also simulate the data caches of the core that --cpu names", 0}, \
    {"cache-geometry", OPTION_CACHE_GEOMETRY, "LEVELS", 0,                                         \
     "Other caches than the core's, such as 32K/8,1M/16,8M/16", 0},                                \
    {"no-prefetch", OPTION_NO_PREFETCH, NULL, 0, "Simulate them without a prefetcher", 0},         \
    {"selects", OPTION_SELECTS, NULL, 0, "Also record the condition of each conditional move", 0}, \
    {"features", OPTION_FEATURES, "LEVEL", 0,                                                      \
     "Show the program the same processor on any machine, such as x86-64-v3", 0},                  \
    {"paused", OPTION_PAUSED, NULL, 0, "Start with recording off; see `bough control`", 0},        \
    {"markers", OPTION_MARKERS, NULL, 0, "Obey the requests of callgrind.h and cachegrind.h", 0},  \
    {"collect-off", OPTION_COLLECT_OFF, NULL, 0,                                                   \
     "With --markers, record a thread only once it toggles collection", 0},                        \
    {"wait-all", OPTION_WAIT_ALL, NULL, 0, "Record until the last descendant ends", 0},            \
    {"start-at", OPTION_START_AT, "FUNCTION", 0, "Record from when this function first runs", 0},  \
    {"skip", OPTION_SKIP, "N", 0, "Leave out the first N conditional branches", 0},                \
    {"limit", OPTION_LIMIT, "N", 0, "Stop recording after N conditional branches", 0}
/* clang-format on */

extern struct record_options recording;

void take_recording_option(int key, const char *value);
/* Records the operands and returns the program's wait status, or says why not and exits. */
int record_operands(const struct arguments *arguments, const char *cpu);

#endif
