#include "trace/catalog.h"

uint32_t catalog_intern_site(struct catalog *catalog, const struct bough_site *site)
{
    bool is_new;
    uint32_t id = intern(&catalog->site_ids, site, sizeof *site, &is_new);
    if (is_new)
        *array_push(&catalog->sites) = *site;
    return id;
}

static const char *own_string(struct catalog *catalog, const char *text)
{
    return intern_string(&catalog->strings, text ? text : "");
}

uint32_t catalog_add_module(struct catalog *catalog, const struct bough_module *module)
{
    *array_push(&catalog->modules) = (struct bough_module){
        own_string(catalog, module->path), own_string(catalog, module->build_id), module->base};
    return (uint32_t)catalog->modules.count - 1;
}

const char *catalog_module_name(const struct catalog *catalog, uint32_t module, size_t index)
{
    if (index == 0)
        return module < catalog->modules.count ? basename(catalog->modules.items[module].path) : "";
    for (size_t i = 0; i < catalog->aliases.count; i++)
        if (catalog->aliases.items[i].module == module && --index == 0)
            return catalog->aliases.items[i].name;
    return NULL;
}

void catalog_add_alias(struct catalog *catalog, uint32_t module, const char *name)
{
    const char *known;
    for (size_t i = 0; (known = catalog_module_name(catalog, module, i)); i++)
        if (strcmp(known, name) == 0)
            return;
    *array_push(&catalog->aliases) =
        (struct module_alias){.module = module, .name = own_string(catalog, name)};
}

void catalog_add_note(struct catalog *catalog, const char *key, const char *text)
{
    *array_push(&catalog->notes) =
        (struct note){own_string(catalog, key), own_string(catalog, text)};
}

const struct bough_frame *catalog_intern_frame(struct catalog *catalog, struct bough_frame frame)
{
    frame.function = own_string(catalog, frame.function);
    frame.file = own_string(catalog, frame.file);
    return interner_key(&catalog->frames, intern(&catalog->frames, &frame, sizeof frame, NULL));
}

static const struct bough_frame *own_chain(struct catalog *catalog, const struct bough_frame *frame,
                                           unsigned depth)
{
    if (!frame || depth == MAX_INLINE_DEPTH)
        return NULL;
    struct bough_frame copy = *frame;
    copy.inlined_at = own_chain(catalog, frame->inlined_at, depth + 1);
    return catalog_intern_frame(catalog, copy);
}

const struct bough_frame *catalog_intern_chain(struct catalog *catalog,
                                               const struct bough_frame *frame)
{
    return own_chain(catalog, frame, 0);
}

void catalog_set_position(struct catalog *catalog, uint32_t site,
                          const struct bough_position *position)
{
    struct bough_position own = {own_string(catalog, position->symbol),
                                 own_chain(catalog, position->frame, 0)};
    array_extend(&catalog->positions, site + 1)[site] = own;
}

const struct bough_position *catalog_position(const struct catalog *catalog, uint32_t site)
{
    static const struct bough_position unknown = {.symbol = ""};
    if (site >= catalog->positions.count || !catalog->positions.items[site].symbol)
        return &unknown;
    return &catalog->positions.items[site];
}

void catalog_free(struct catalog *catalog)
{
    free(catalog->sites.items);
    free(catalog->counts.items);
    free(catalog->positions.items);
    free(catalog->modules.items);
    free(catalog->aliases.items);
    free(catalog->extents.items);
    free(catalog->streams.items);
    free(catalog->chunks.items);
    free(catalog->notes.items);
    interner_free(&catalog->strings);
    interner_free(&catalog->frames);
    interner_free(&catalog->site_ids);
}
