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
    return memcmp(&file, expected, sizeof file) == 0;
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
    module.name = basename(modules->encoder->catalog.modules.items[index].path);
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

struct placed_site {
    uint64_t pc;
    uint32_t module, id;
};

static int by_place(const void *left, const void *right)
{
    const struct placed_site *a = left, *b = right;
    if (a->module != b->module)
        return a->module < b->module ? -1 : 1;
    return (a->pc > b->pc) - (a->pc < b->pc);
}

void modules_locate_sites(struct modules *modules)
{
    struct catalog *catalog = &modules->encoder->catalog;
    struct placed_site *sites = allocate(catalog->sites.count, sizeof *sites);
    size_t count = 0;
    for (uint32_t id = 0; id < catalog->sites.count; id++) {
        const struct bough_site *site = &catalog->sites.items[id];
        if (site->module != BOUGH_NO_MODULE && modules->list.items[site->module].symbolizer)
            sites[count++] = (struct placed_site){site->pc, site->module, id};
    }
    qsort(sites, count, sizeof *sites, by_place);
    for (size_t i = 0; i < count;) {
        uint32_t index = sites[i].module;
        struct module *module = &modules->list.items[index];
        bool usable = is_unchanged(module->fd, &module->file);
        for (; i < count && sites[i].module == index; i++)
            if (usable)
                catalog_set_position(
                    catalog, sites[i].id,
                    symbolizer_position(module->symbolizer, sites[i].pc - module->base));
        symbolizer_close(module->symbolizer);
        module->symbolizer = NULL;
    }
    free(sites);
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
