#include "record/modules.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Bases lie 4 GiB apart, above any fixed program and below the kernel's own mappings. */
enum { FIRST_BASE_SLOT = 0x1000, BASE_SLOTS = 0x4000, BASE_PAGES = 1 << 18 };

static bool is_unchanged(int fd, const struct file_identity *expected)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    struct file_identity file = file_identity_of(&status);
    return files_are_same(&file, expected);
}

/* From the name alone, so that it survives a rebuild. The low bits vary too, as they do in a real
 * process, or a predictor would confuse branches at like offsets in different modules. */
static uint64_t choose_base(struct modules *modules, const char *name)
{
    uint64_t hash = hash_bytes(name, strlen(name)), slot = hash % BASE_SLOTS;
    for (bool is_free = false; intern(&modules->bases, &slot, sizeof slot, &is_free), !is_free;)
        slot++;
    return (FIRST_BASE_SLOT + slot) << 32 | (hash >> 32) % BASE_PAGES * PAGE;
}

static uint32_t add(struct modules *modules, const struct mapping_record *record,
                    bool keeps_addresses)
{
    bool is_new;
    size_t key_size = sizeof record->file + strlen(record->path);
    _Static_assert(offsetof(struct mapping_record, path) ==
                       offsetof(struct mapping_record, file) + sizeof record->file,
                   "the key is both");
    uint32_t index =
        intern(&modules->identities, (const char *)record + offsetof(struct mapping_record, file),
               key_size, &is_new);
    if (!is_new)
        return index;

    struct module module = {.file = record->file};
    module.base = keeps_addresses ? 0 : choose_base(modules, basename(record->path));
    module.fd = record->path[0] == '/' ? open(record->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (is_unchanged(module.fd, &record->file))
        module.symbolizer = symbolizer_open(module.fd, record->path, SYMBOLS_OWN);
    else if (module.fd >= 0)
        close(module.fd);
    const char *build_id = module.symbolizer ? symbolizer_build_id(module.symbolizer) : "";
    encoder_module(modules->encoder, &(struct bough_module){record->path, build_id, module.base});
    const char *soname = module.symbolizer ? symbolizer_soname(module.symbolizer) : NULL;
    if (soname)
        modules_add_alias(modules, index, soname);
    *array_push(&modules->list) = module;
    return index;
}

uint32_t modules_add(struct modules *modules, const struct mapping_record *record)
{
    /* Programs at fixed addresses overlap each other, so only the first can keep its own. */
    return add(modules, record, modules->list.count == 0 && record->bias == 0);
}

uint32_t modules_add_generated(struct modules *modules)
{
    static const struct mapping_record generated = {.path = "[generated]"};
    return add(modules, &generated, true);
}

void modules_add_alias(struct modules *modules, uint32_t index, const char *path)
{
    catalog_add_alias(&modules->encoder->catalog, index, basename(path));
}

bool modules_match(const struct modules *modules, uint32_t index, const struct globs *globs)
{
    const char *name;
    for (size_t i = 0; (name = catalog_module_name(&modules->encoder->catalog, index, i)); i++)
        if (globs_match_name(globs, name))
            return true;
    return false;
}

/* A list of each module's sites, linked by id plus 1. */
struct site_lists {
    struct catalog *catalog;
    uint32_t *first, *next;
};

static struct site_lists list_sites(struct catalog *catalog, size_t module_count)
{
    struct site_lists lists = {catalog, allocate(module_count, sizeof *lists.first),
                               allocate(catalog->sites.count, sizeof *lists.next)};
    for (size_t id = catalog->sites.count; id-- > 0;) {
        uint32_t module = catalog->sites.items[id].module;
        if (module != BOUGH_NO_MODULE) {
            lists.next[id] = lists.first[module];
            lists.first[module] = (uint32_t)id + 1;
        }
    }
    return lists;
}

static void locate_list(const struct site_lists *lists, const struct module *module, size_t index)
{
    for (uint32_t link = lists->first[index]; link; link = lists->next[link - 1]) {
        uint64_t address = lists->catalog->sites.items[link - 1].pc - module->base;
        catalog_set_position(lists->catalog, link - 1,
                             symbolizer_position(module->symbolizer, address));
    }
}

static void store_extents(const struct site_lists *lists, const struct module *module, size_t index)
{
    struct interner starts = {0};
    for (uint32_t link = lists->first[index]; link; link = lists->next[link - 1]) {
        uint64_t address = lists->catalog->sites.items[link - 1].pc - module->base;
        struct function_extent extent;
        bool is_new = false;
        if (symbolizer_extent(module->symbolizer, address, &extent))
            intern(&starts, &extent.start, sizeof extent.start, &is_new);
        extent.module = (uint32_t)index;
        if (is_new)
            *array_push(&lists->catalog->extents) = extent;
    }
    interner_free(&starts);
}

struct line_search {
    const struct module *module;
    struct code *code;
};

static bool has_run(void *context, uint64_t start, uint64_t end)
{
    const struct line_search *search = context;
    return code_overlaps(search->code, search->module->base + start, search->module->base + end);
}

static void store_line(void *context, uint64_t start, uint64_t end)
{
    const struct line_search *search = context;
    const struct module *module = search->module;
    if (has_run(context, start, end))
        code_add_line(search->code, module->base + start, module->base + end,
                      symbolizer_position(module->symbolizer, start)->frame);
}

static void note_unread_lines(struct encoder *encoder, const struct module *module, size_t index)
{
    const char *problem = symbolizer_problem(module->symbolizer);
    if (!problem)
        return;
    char *text = format_string("%s: %s", encoder->catalog.modules.items[index].path, problem);
    encoder_note(encoder, NOTE_UNREAD_DEBUG_INFO, text);
    free(text);
}

/* A module at a time, so that only one's tables are in memory. */
void modules_locate_sites(struct modules *modules, struct catalog *accesses, struct code *code)
{
    struct site_lists lists[] = {list_sites(&modules->encoder->catalog, modules->list.count),
                                 list_sites(accesses, modules->list.count)};
    for (size_t i = 0; i < modules->list.count; i++) {
        struct module *module = &modules->list.items[i];
        if (!module->symbolizer || !is_unchanged(module->fd, &module->file))
            continue;
        for (size_t k = 0; k < COUNT_OF(lists); k++)
            locate_list(&lists[k], module, i);
        store_extents(&lists[0], module, i);
        struct line_search search = {.module = module, .code = code};
        symbolizer_visit_rows(
            module->symbolizer,
            &(struct row_visitor){.wants = has_run, .visit = store_line, .context = &search});
        note_unread_lines(modules->encoder, module, i);
        symbolizer_close(module->symbolizer);
        module->symbolizer = NULL;
    }
    for (size_t k = 0; k < COUNT_OF(lists); k++) {
        free(lists[k].first);
        free(lists[k].next);
    }
}

void modules_free(struct modules *modules)
{
    for (size_t i = 0; i < modules->list.count; i++)
        if (modules->list.items[i].symbolizer)
            symbolizer_close(modules->list.items[i].symbolizer);
    free(modules->list.items);
    interner_free(&modules->identities);
    interner_free(&modules->bases);
}
