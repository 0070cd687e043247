/* What the engine knows of the guest's memory: what may run, what may change unseen, and which
 * file it came from. All of it needs the engine's lock. */
#ifndef BOUGH_ENGINE_REGIONS_H
#define BOUGH_ENGINE_REGIONS_H

#include "engine/system.h"

enum region_flag {
    REGION_EXECUTABLE = 1,
    REGION_WRITABLE = 2,
    REGION_SHARED = 4, /* With other mappings, or with a file that may be written. */
    REGION_GROWS_DOWN = 8,
    REGION_SEALED = 16, /* Writable, as far as the guest knows. See seals.h. */
};

/* Together the regions cover all addresses. Writability is
 * kept only for executable regions, so that ordinary data all counts as one kind. */
struct region {
    uint64_t start, end;
    uint32_t flags;
    uint32_t mapping; /* Its id in the log, or 0. */
};

void regions_init(void);
/* The result lasts until the regions change. */
const struct region *region_at(uint64_t address);
/* The same, after finding out whether an executable stack has grown to there. */
const struct region *region_to_run(uint64_t address);

/* Set once the guest's code can be written whatever its protection, as through /proc/self/mem. */
extern bool all_code_may_change;
void regions_distrust_all(void);

/* Set once the guest uses a userfaultfd. Touching its memory may then wait for one of its threads.
 */
extern _Atomic bool guest_serves_faults;

/* A block may leap within a module's code. Any change there retires all of the region's blocks. */
static inline bool region_allows_leaps(const struct region *region)
{
    return region->mapping != 0 && region->flags == REGION_EXECUTABLE;
}

/* These retire the translations that the change outdates. */
void regions_map(uint64_t start, uint64_t end, int protection, bool shared, uint32_t mapping);
void regions_protect(uint64_t start, uint64_t end, int protection);
void regions_seal(uint64_t page, bool is_sealed);
void regions_discard_content(uint64_t start, uint64_t end);

#endif
