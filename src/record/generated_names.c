#include "record/generated_names.h"

#include "symbols/generated_code.h"

struct generated_site {
    uint64_t pc;
    uint32_t id, module;
    const struct span *span; /* The last that covered it. */
};

typedef ARRAY(struct generated_site) site_list;

static int compare_sites(const void *left, const void *right)
{
    const struct generated_site *a = left, *b = right;
    return (a->pc > b->pc) - (a->pc < b->pc);
}

static site_list generated_sites(const struct catalog *catalog)
{
    site_list sites = {0};
    for (uint32_t id = 0; id < catalog->sites.count; id++) {
        const struct bough_site *site = &catalog->sites.items[id];
        if (site->module != BOUGH_NO_MODULE &&
            strcmp(catalog->modules.items[site->module].path, "[generated]") == 0)
            *array_push(&sites) =
                (struct generated_site){.pc = site->pc, .id = id, .module = site->module};
    }
    return sites;
}

static void cover_sites(site_list *sites, const struct span *span)
{
    size_t low = 0, high = sites->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sites->items[middle].pc < span->start)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < sites->count && sites->items[low].pc < span->end; low++)
        sites->items[low].span = span;
}

static void store_names(struct catalog *catalog, site_list *sites,
                        const struct generated_code *code)
{
    qsort(sites->items, sites->count, sizeof *sites->items, compare_sites);
    for (size_t i = 0; i < code->spans.list.count; i++)
        cover_sites(sites, &code->spans.list.items[i]);
    for (size_t i = 0; i < sites->count; i++) {
        const struct generated_site *site = &sites->items[i];
        if (!site->span)
            continue;
        const struct generated_function *function = &code->functions.items[site->span->owner];
        catalog_set_position(catalog, site->id, &(struct bough_position){.symbol = function->name});
        /* What later code left of an earlier function starts where that ends. */
        const struct span *before = i > 0 ? site[-1].span : NULL;
        if (before != site->span)
            *array_push(&catalog->extents) = (struct function_extent){
                .module = site->module,
                .start = i > 0 && site[-1].pc >= site->span->start ? site->pc : site->span->start,
                .end = site->span->end,
                .entry = function->entry};
    }
}

void name_generated_code(struct recorder *recorder)
{
    struct catalog *catalog = &recorder->encoder.catalog;
    site_list sites = generated_sites(catalog);
    struct generated_code code = {0};
    for (size_t i = 0; sites.count > 0 && i < recorder->processes.count; i++)
        if (recorder->processes.items[i].pid)
            generated_code_find(&code, recorder->processes.items[i].pid, recorder->start_time);
    if (sites.count > 0 && code.spans.list.count > 0)
        store_names(catalog, &sites, &code);
    generated_code_free(&code);
    free(sites.items);
}
