#include "engine/regions.h"

#include "engine/cache.h"

#include <sys/mman.h>

enum { MAX_REGIONS = 1 << 18 };

/* The last one is only an end marker. */
static struct region *regions;
static size_t region_count;

bool all_code_may_change;

void regions_init(void)
{
    regions = reserve(MAX_REGIONS * sizeof *regions);
    regions[1].start = UINT64_MAX;
    region_count = 2;
}

const struct region *region_at(uint64_t address)
{
    size_t low = 0, high = region_count - 1;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (regions[middle].start <= address)
            low = middle;
        else
            high = middle;
    }
    return &regions[low];
}

/* Returns the index of a region that starts at `address`. */
static size_t split_at(uint64_t address)
{
    size_t index = (size_t)(region_at(address) - regions);
    if (regions[index].start == address)
        return index;
    if (region_count == MAX_REGIONS)
        die("the program has more than 262,000 mappings of code; record a smaller run");
    move_bytes(&regions[index + 1], &regions[index], (region_count++ - index) * sizeof *regions);
    regions[index + 1].start = address;
    return index + 1;
}

/* Joins each region from `first` to `last` to the one before it, where they are alike. */
static void join(size_t first, size_t last)
{
    size_t kept = MAX(first, 1);
    for (size_t i = kept; i <= last; i++)
        if (regions[i].flags != regions[kept - 1].flags ||
            regions[i].mapping != regions[kept - 1].mapping)
            regions[kept++] = regions[i];
    move_bytes(&regions[kept], &regions[last + 1], (region_count - last - 1) * sizeof *regions);
    region_count -= last + 1 - kept;
}

static uint32_t protection_flags(int protection)
{
    if (!(protection & PROT_EXEC))
        return 0;
    return REGION_EXECUTABLE | (protection & PROT_WRITE ? REGION_WRITABLE : 0);
}

void regions_discard_content(uint64_t start, uint64_t end)
{
    for (const struct region *region = region_at(start); region->start < end; region++)
        if (region_allows_leaps(region))
            cache_retire_range(region->start, region_end(region));
        else if (region->flags & REGION_EXECUTABLE)
            cache_retire_range(MAX(region->start, start), MIN(region_end(region), end));
}

void regions_map(uint64_t start, uint64_t end, int protection, bool shared, uint32_t mapping)
{
    if (start >= end)
        return;
    regions_discard_content(start, end);
    size_t first = split_at(start), last = split_at(end);
    for (size_t i = first; i < last; i++) {
        regions[i].flags = protection_flags(protection) | (shared ? REGION_SHARED : 0);
        regions[i].mapping = mapping;
    }
    join(first, last);
}

void regions_protect(uint64_t start, uint64_t end, int protection)
{
    if (start >= end)
        return;
    uint32_t flags = protection_flags(protection);
    for (const struct region *region = region_at(start); region->start < end; region++)
        if (flags != (region->flags & ~REGION_SHARED))
            regions_discard_content(MAX(region->start, start), MIN(region_end(region), end));
    size_t first = split_at(start), last = split_at(end);
    for (size_t i = first; i < last; i++)
        regions[i].flags = flags | (regions[i].flags & REGION_SHARED);
    join(first, last);
}
