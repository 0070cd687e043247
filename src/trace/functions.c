#include "trace/functions.h"

static int compare_extents(const void *left, const void *right)
{
    const struct function_extent *a = left, *b = right;
    if (a->module != b->module)
        return a->module < b->module ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

void put_functions(byte_array *out, struct catalog *catalog)
{
    put_number(out, catalog->aliases.count);
    for (size_t i = 0; i < catalog->aliases.count; i++) {
        put_number(out, catalog->aliases.items[i].module);
        put_string(out, catalog->aliases.items[i].name);
    }
    if (catalog->extents.count > 1)
        qsort(catalog->extents.items, catalog->extents.count, sizeof *catalog->extents.items,
              compare_extents);
    uint64_t last_end = 0;
    for (size_t i = 0; i < catalog->extents.count; i++) {
        const struct function_extent *extent = &catalog->extents.items[i];
        put_number(out, extent->module);
        put_number(out, zigzag(extent->start - last_end));
        put_number(out, extent->end - extent->start);
        put_number(out, zigzag(extent->entry - extent->start));
        last_end = extent->end;
    }
}

void get_functions(struct cursor *in, struct catalog *catalog)
{
    for (uint64_t left = get_number_below(in, MAX_SITES); left > 0 && !in->bad; left--) {
        uint32_t module = (uint32_t)get_number_below(in, catalog->modules.count);
        const char *name = intern_string(&catalog->strings, get_string(in));
        *array_push(&catalog->aliases) = (struct module_alias){.module = module, .name = name};
    }
    catalog->extents.count = 0;
    struct function_extent last = {0};
    while (cursor_has_more(in) && cursor_require(in, catalog->extents.count < MAX_SITES)) {
        struct function_extent extent;
        extent.module = (uint32_t)get_number_below(in, catalog->modules.count);
        extent.start = last.end + unzigzag(get_number(in));
        extent.end = extent.start + get_number(in);
        extent.entry = extent.start + unzigzag(get_number(in));
        cursor_require(in, compare_extents(&last, &extent) <= 0);
        *array_push(&catalog->extents) = last = extent;
    }
}

const struct function_extent *find_function_extent(const struct catalog *catalog, uint32_t module,
                                                   uint64_t address)
{
    enum { MOST_NESTED = 8 };
    const struct function_extent *items = catalog->extents.items;
    struct function_extent key = {.module = module, .start = address};
    size_t low = 0, high = catalog->extents.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_extents(&items[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; i > 0 && low - i < MOST_NESTED && items[i - 1].module == module; i--)
        if (address < items[i - 1].end)
            return &items[i - 1];
    return NULL;
}
