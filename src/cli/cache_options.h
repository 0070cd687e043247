/* From --cache and its companions to the caches that a recording simulates. */
#ifndef BOUGH_CLI_CACHE_OPTIONS_H
#define BOUGH_CLI_CACHE_OPTIONS_H

#include "timing/data_caches.h"

/* Either name may be NULL. A bad geometry is a usage error. */
struct cache_setup parse_cache_setup(const char *cpu, const char *geometry, bool prefetches);

#endif
