/* Which branches a user asked to see. */
#ifndef BOUGH_ANALYSIS_FILTER_H
#define BOUGH_ANALYSIS_FILTER_H

#include <stdint.h>

/* A zeroed filter selects everything. */
struct filter {
    const char *module, *function; /* Globs. */
    uint32_t process, thread;
};

#endif
