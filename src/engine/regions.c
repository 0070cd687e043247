/* The regions are a treap: a search tree by address that is also a heap by a hash of it, which
 * keeps it shallow whatever the order of the program's calls. */
#include "engine/regions.h"

#include "engine/cache.h"
#include "engine/stocked_modules.h"

#include <sys/mman.h>

enum { NODES_AT_ONCE = 1 << 12 };

struct node {
    struct region region;
    struct node *below, *above;
};

static struct node *root, *free_nodes, *fresh_nodes;
static size_t fresh_count;

bool all_code_may_change;
_Atomic bool guest_serves_faults;

static struct node *new_node(struct region region)
{
    struct node *node = free_nodes;
    if (node) {
        free_nodes = node->above;
    } else {
        if (fresh_count == 0)
            fresh_nodes = reserve((fresh_count = NODES_AT_ONCE) * sizeof *node);
        node = &fresh_nodes[--fresh_count];
    }
    *node = (struct node){.region = region};
    return node;
}

static void free_tree(struct node *node)
{
    if (!node)
        return;
    free_tree(node->below);
    free_tree(node->above);
    node->above = free_nodes;
    free_nodes = node;
}

static uint64_t priority(const struct node *node)
{
    return mix_hash(mix_hash(0, node->region.start), 0);
}

/* Everything in `low` lies below everything in `high`. */
static struct node *merge(struct node *low, struct node *high)
{
    if (!low || !high)
        return low ? low : high;
    if (priority(low) > priority(high)) {
        low->above = merge(low->above, high);
        return low;
    }
    high->below = merge(low, high->below);
    return high;
}

/* `low` gets the regions that start below `address`. */
static void split(struct node *node, uint64_t address, struct node **low, struct node **high)
{
    if (!node) {
        *low = *high = NULL;
    } else if (node->region.start < address) {
        *low = node;
        split(node->above, address, &node->above, high);
    } else {
        *high = node;
        split(node->below, address, low, &node->below);
    }
}

void regions_init(void)
{
    root = new_node((struct region){.end = UINT64_MAX});
}

static struct region *find(uint64_t address)
{
    struct node *node = root;
    for (address = MIN(address, UINT64_MAX - 1);
         address < node->region.start || address >= node->region.end;)
        node = address < node->region.start ? node->below : node->above;
    return &node->region;
}

const struct region *region_at(uint64_t address)
{
    return find(address);
}

static bool are_alike(const struct region *a, const struct region *b)
{
    return a->flags == b->flags && a->mapping == b->mapping;
}

/* Puts a region in the place of what was there, joined to its neighbours where they are alike. */
static void set(struct region region)
{
    stocked_modules_see(&region);
    struct region *before = region.start > 0 ? find(region.start - 1) : NULL;
    struct region after = *find(region.end);
    if (after.start <= region.start && are_alike(&after, &region))
        return;
    if (before && are_alike(before, &region))
        region.start = before->start;
    else if (before)
        before->end = region.start;
    if (are_alike(&after, &region))
        region.end = after.end;
    after.start = region.end;

    struct node *low, *replaced, *high;
    split(root, region.start, &low, &high);
    split(high, after.end, &replaced, &high);
    free_tree(replaced);
    if (after.start < after.end)
        high = merge(new_node(after), high);
    root = merge(merge(low, new_node(region)), high);
}

static uint32_t protection_flags(int protection)
{
    if (!(protection & PROT_EXEC))
        return 0;
    return REGION_EXECUTABLE | (protection & PROT_WRITE ? REGION_WRITABLE : 0) |
           (protection & PROT_GROWSDOWN ? REGION_GROWS_DOWN : 0);
}

void regions_discard_content(uint64_t start, uint64_t end)
{
    while (start < end) {
        const struct region *region = find(start);
        if (region_allows_leaps(region))
            cache_retire_range(region->start, region->end);
        else if (region->flags & REGION_EXECUTABLE)
            cache_retire_range(start, MIN(region->end, end));
        start = region->end;
    }
}

void regions_distrust_all(void)
{
    if (!all_code_may_change)
        regions_discard_content(0, UINT64_MAX);
    all_code_may_change = true;
}

void regions_map(uint64_t start, uint64_t end, int protection, bool shared, uint32_t mapping)
{
    if (start >= end)
        return;
    regions_discard_content(start, end);
    set((struct region){start, end, protection_flags(protection) | (shared ? REGION_SHARED : 0),
                        mapping});
}

void regions_protect(uint64_t start, uint64_t end, int protection)
{
    while (start < end) {
        struct region old = *find(start);
        struct region changed = {start, MIN(old.end, end),
                                 protection_flags(protection) | (old.flags & REGION_SHARED),
                                 old.mapping};
        if (changed.flags != old.flags) {
            regions_discard_content(changed.start, changed.end);
            set(changed);
        }
        start = changed.end;
    }
}

/* The kernel keeps a gap below a stack, so memory that runs up to it without one is part of it. */
const struct region *region_to_run(uint64_t address)
{
    const struct region *region = find(address), *next = find(region->end);
    uint64_t page = page_floor(address);
    if (region->flags == 0 && next->flags & REGION_GROWS_DOWN && is_mapped(page, next->start))
        set((struct region){page, next->start, next->flags, 0});
    return find(address);
}

void regions_seal(uint64_t page, bool is_sealed)
{
    uint32_t flags = find(page)->flags & ~REGION_SEALED;
    regions_discard_content(page, page + PAGE);
    set((struct region){page, page + PAGE, flags | (is_sealed ? REGION_SEALED : 0), 0});
}
