#include "analysis/stack/functions.h"

#include "trace/catalog.h"
#include "trace/steps.h"

#include <inttypes.h>

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Other formats than bough's learn their sites as they go. Searching again only when those have
 * doubled keeps the cost linear. */
static void find_call_targets(struct function_table *table)
{
    uint32_t site_count;
    const struct bough_site *sites = bough_reader_sites(table->reader, &site_count);
    if (site_count < 2 * table->sites_searched)
        return;
    table->sites_searched = site_count;
    table->call_targets.count = 0;
    size_t step_count;
    const struct step *steps = reader_steps(table->reader, &step_count);
    for (size_t i = 0; i < step_count; i++)
        if (sites[bough_event_site(steps[i].event)].kind == BOUGH_CALL && steps[i].target)
            *array_push(&table->call_targets) = steps[i].target;
    for (uint32_t i = 0; !steps && i < site_count; i++)
        if (sites[i].kind == BOUGH_CALL && sites[i].target)
            *array_push(&table->call_targets) = sites[i].target;
    if (table->call_targets.count > 0)
        qsort(table->call_targets.items, table->call_targets.count, sizeof(uint64_t), ascending);
}

/* The highest from `floor` to `pc`, or 0. */
static uint64_t nearest_call_target(struct function_table *table, uint64_t floor, uint64_t pc)
{
    enum { LONGEST_FUNCTION = 1 << 24 };
    find_call_targets(table);
    size_t low = 0, high = table->call_targets.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->call_targets.items[middle] <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t target = low > 0 ? table->call_targets.items[low - 1] : 0;
    return target >= floor && pc - target < LONGEST_FUNCTION ? target : 0;
}

static struct known_function identify(struct function_table *table, const struct bough_site *site,
                                      uint32_t id)
{
    struct site_function found = locator_function(table->locator, id);
    const struct bough_module *module = bough_reader_module(table->reader, site->module);
    uint64_t base = module ? module->base : 0;
    struct known_function function = {found.name, found.start ? base + found.start : 0,
                                      site->module, id, .is_stub = false};
    if (found.has_symbol || found.start) {
        function.is_stub = strstr(found.name, "@plt") != NULL;
        return function;
    }
    function.start = nearest_call_target(table, base, site->pc);
    const char *prefix = module ? base_name(module->path) : "";
    char *name = function.start ? format_string("%s%s0x%" PRIx64, prefix, module ? "+" : "",
                                                function.start - base)
                                : copy_string(found.name);
    function.name = intern_string(&table->names, name);
    free(name);
    return function;
}

uint32_t function_of_site_slowly(struct function_table *table, uint32_t id)
{
    uint32_t count;
    const struct bough_site *site = &bough_reader_sites(table->reader, &count)[id];
    if (site_is_mark(site))
        return NO_FUNCTION;
    struct known_function function = identify(table, site, id);
    uint64_t key[] = {(uintptr_t)function.name, function.start, function.module};
    bool is_new;
    uint32_t index = intern(&table->keys, key, sizeof key, &is_new);
    if (is_new)
        *array_push(&table->list) = function;
    array_extend(&table->of_site, id + 1)[id] = index + 1;
    return index;
}

const char *function_module(const struct function_table *table, uint32_t function)
{
    return locator_address(table->locator, table->list.items[function].site).module;
}

void function_table_free(struct function_table *table)
{
    free(table->list.items);
    free(table->of_site.items);
    interner_free(&table->keys);
    interner_free(&table->names);
    free(table->call_targets.items);
}
