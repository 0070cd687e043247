#include "engine/entries.h"

#include "engine/channel.h"
#include "engine/regions.h"

struct module_entries {
    uint64_t bias;
    struct entry_list list;
};

static struct module_entries *modules; /* By mapping. */
static size_t capacity;

void entries_note(uint32_t mapping, uint64_t bias, struct entry_list list)
{
    if (list.count == 0 || list.first > MAX_ENTRIES || list.count > MAX_ENTRIES - list.first)
        return;
    if (mapping >= capacity) {
        size_t size = page_ceiling(2 * (size_t)mapping * sizeof *modules);
        struct module_entries *larger = reserve(size);
        copy_bytes(larger, modules, capacity * sizeof *modules);
        if (modules)
            sys(SYS_munmap, modules, capacity * sizeof *modules);
        modules = larger;
        capacity = size / sizeof *modules;
    }
    modules[mapping] = (struct module_entries){.bias = bias, .list = list};
}

uint64_t next_entry(uint64_t pc)
{
    uint32_t mapping = region_at(pc)->mapping;
    if (mapping >= capacity)
        return UINT64_MAX;
    const struct module_entries *module = &modules[mapping];
    const uint64_t *entries = channel->entries + module->list.first;
    size_t low = 0, high = module->list.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (entries[middle] < pc - module->bias)
            low = middle + 1;
        else
            high = middle;
    }
    return low < module->list.count ? entries[low] + module->bias : UINT64_MAX;
}
