#include "symbols/locator.h"

#include "base/say.h"
#include "symbols/debuginfod.h"
#include "symbols/elf_file.h"
#include "symbols/names.h"
#include "trace/functions.h"
#include "trace/source.h"

#include <inttypes.h>
#include <string.h>

struct consulted_module {
    bool opened, notes_were_read, has_warned;
    struct symbolizer *symbolizer; /* NULL if no file matches. */
};

struct locator {
    const struct bough_reader *reader;
    ARRAY(struct consulted_module) modules;
    ARRAY(bool) located; /* By site: `found` has its position. */
    struct catalog found;
};

struct locator *locator_open(const struct bough_reader *reader)
{
    struct locator *locator = allocate(1, sizeof *locator);
    locator->reader = reader;
    return locator;
}

void locator_close(struct locator *locator)
{
    if (!locator)
        return;
    for (size_t i = 0; i < locator->modules.count; i++)
        symbolizer_close(locator->modules.items[i].symbolizer);
    free(locator->modules.items);
    free(locator->located.items);
    catalog_free(&locator->found);
    free(locator);
}

const struct bough_reader *locator_reader(const struct locator *locator)
{
    return locator->reader;
}

const char *locator_module_name(const struct locator *locator, uint32_t module, size_t index)
{
    return catalog_module_name(&locator->reader->catalog, module, index);
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const struct bough_site *site_of(const struct locator *locator, uint32_t site)
{
    uint32_t count;
    return &bough_reader_sites(locator->reader, &count)[site];
}

struct site_address locator_address(const struct locator *locator, uint32_t site)
{
    const struct bough_site *entry = site_of(locator, site);
    const struct bough_module *module = bough_reader_module(locator->reader, entry->module);
    if (!module)
        return (struct site_address){"", entry->pc};
    return (struct site_address){base_name(module->path), entry->pc - module->base};
}

static struct symbolizer *open_if_same_build(int fd, const struct bough_module *module)
{
    struct symbolizer *symbolizer = symbolizer_open(fd, module->path, SYMBOLS_INSTALLED);
    if (symbolizer && strcmp(symbolizer_build_id(symbolizer), module->build_id) == 0)
        return symbolizer;
    symbolizer_close(symbolizer);
    return NULL;
}

struct symbolizer *locator_symbolizer(struct locator *locator, uint32_t site)
{
    uint32_t index = site_of(locator, site)->module;
    const struct bough_module *module = bough_reader_module(locator->reader, index);
    /* Without a build id nothing shows that the file is still the one that ran. */
    if (!module || !*module->build_id)
        return NULL;
    array_extend(&locator->modules, index + 1);
    struct consulted_module *consulted = &locator->modules.items[index];
    if (!consulted->opened) {
        consulted->opened = true;
        consulted->symbolizer = open_if_same_build(open_regular_file(module->path), module);
        if (!consulted->symbolizer)
            consulted->symbolizer =
                open_if_same_build(open_installed_debug_file(module->build_id), module);
        if (!consulted->symbolizer)
            consulted->symbolizer = open_if_same_build(fetch_debug_file(module->build_id), module);
    }
    return consulted->symbolizer;
}

const char *locator_symbol(struct locator *locator, uint32_t site)
{
    const struct bough_position *stored = bough_reader_position(locator->reader, site);
    struct symbolizer *symbolizer = *stored->symbol ? NULL : locator_symbolizer(locator, site);
    if (!symbolizer)
        return stored->symbol;
    return symbolizer_symbol(symbolizer, locator_address(locator, site).address, NULL);
}

static uint64_t entry_around(struct locator *locator, uint32_t site)
{
    uint64_t address = locator_address(locator, site).address;
    const struct function_extent *stored =
        find_function_extent(&locator->reader->catalog, site_of(locator, site)->module, address);
    /* Symbols that were installed after recording know more than the unwind table did. */
    bool is_named = *bough_reader_position(locator->reader, site)->symbol;
    struct symbolizer *symbolizer = stored && is_named ? NULL : locator_symbolizer(locator, site);
    struct function_extent found;
    if (symbolizer && symbolizer_extent(symbolizer, address, &found))
        return found.entry;
    return stored ? stored->entry : 0;
}

struct site_function locator_function(struct locator *locator, uint32_t site)
{
    const char *symbol = locator_symbol(locator, site);
    const char *module = locator_address(locator, site).module;
    struct site_function function = {.module = site_of(locator, site)->module,
                                     .start = entry_around(locator, site),
                                     .has_symbol = *symbol};
    char *name = *symbol          ? format_string("%.*s", (int)length_before_cold(symbol), symbol)
                 : function.start ? format_string("%s+0x%" PRIx64, module, function.start)
                                  : copy_string(*module ? module : "[unknown]");
    function.name = intern_string(&locator->found.strings, name);
    free(name);
    return function;
}

static struct bough_position find_position(struct locator *locator, uint32_t site)
{
    const struct bough_position *stored = bough_reader_position(locator->reader, site);
    struct symbolizer *symbolizer = stored->frame ? NULL : locator_symbolizer(locator, site);
    if (!symbolizer)
        return *stored;
    array_extend(&locator->located, site + 1);
    if (!locator->located.items[site]) {
        struct bough_position position =
            *symbolizer_position(symbolizer, locator_address(locator, site).address);
        position.symbol = locator_symbol(locator, site);
        catalog_set_position(&locator->found, site, &position);
        locator->located.items[site] = true;
    }
    return *catalog_position(&locator->found, site);
}

/* What the recorder could not read, in a note "PATH: PROBLEM". */
static const char *recorded_problem(const struct locator *locator, const char *path)
{
    const char *text, *key;
    size_t length = strlen(path);
    for (size_t i = 0; (text = bough_reader_note(locator->reader, i, &key)); i++)
        if (strcmp(key, NOTE_UNREAD_DEBUG_INFO) == 0 && strncmp(text, path, length) == 0 &&
            strncmp(text + length, ": ", 2) == 0)
            return text + length + 2;
    return NULL;
}

static void warn_of_unread_lines(struct locator *locator, uint32_t index)
{
    const struct bough_module *module = bough_reader_module(locator->reader, index);
    if (!module)
        return;
    struct consulted_module *consulted = &array_extend(&locator->modules, index + 1)[index];
    const char *problem = consulted->symbolizer ? symbolizer_problem(consulted->symbolizer) : NULL;
    if (!problem && !consulted->notes_were_read)
        problem = recorded_problem(locator, module->path);
    consulted->notes_were_read = true;
    if (problem && !consulted->has_warned)
        say("warning: %s: %s", module->path, problem);
    consulted->has_warned |= problem != NULL;
}

struct bough_position locator_position(struct locator *locator, uint32_t site)
{
    struct bough_position position = find_position(locator, site);
    warn_of_unread_lines(locator, site_of(locator, site)->module);
    return position;
}

bool locator_has_unread_lines(const struct locator *locator, uint32_t module)
{
    return module < locator->modules.count && locator->modules.items[module].has_warned;
}

static const struct bough_frame *keep_frame(struct catalog *catalog,
                                            const struct bough_frame *frame)
{
    if (!frame)
        return NULL;
    struct bough_frame kept = *frame;
    kept.inlined_at = keep_frame(catalog, frame->inlined_at);
    return catalog_intern_frame(catalog, kept);
}

const struct bough_frame *locator_frame_near(struct locator *locator, uint32_t site,
                                             uint64_t address)
{
    struct symbolizer *symbolizer = locator_symbolizer(locator, site);
    return symbolizer ? keep_frame(&locator->found, symbolizer_position(symbolizer, address)->frame)
                      : NULL;
}
