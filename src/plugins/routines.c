#include "plugins/routines.h"

#include "plugins/build.h"
#include "plugins/crashes.h"
#include "symbols/site_cells.h"
#include "trace/catalog.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

enum role { UNMET, UNSELECTED, IGNORED, BRANCH, MULTIWAY, CALL, RETURN };

static void *open_library(const char *path, struct bough_error *error)
{
    const char *suffix = strrchr(path, '.');
    if (suffix && strcmp(suffix, ".c") == 0) {
        file_image object = {0};
        void *library =
            routines_build(path, &object, error) ? plugin_load_copy(&object, error) : NULL;
        free(object.items);
        return library;
    }
    /* Without a slash, dlopen would search the system's libraries. */
    char *explicit = format_string("%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(explicit, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        error_set(error, "cannot load it: %s; name a .c file or a shared object", dlerror());
    free(explicit);
    return library;
}

unsigned routines_facts(const struct routines *routines)
{
    if (routines->multiway || routines->callee)
        return BOUGH_UNCONDITIONALS | BOUGH_TARGETS;
    return routines->enter || routines->leave ? BOUGH_UNCONDITIONALS : 0;
}

static bool load(struct routines *routines, const char *path, struct bough_error *error)
{
    struct bough_error cause;
    void *library = open_library(path, &cause);
    if (!library)
        return fail(error, "%s: %s", path, cause.message);
    *routines = (struct routines){
        .path = path,
        .startup = dlsym(library, "_bt_startup"),
        .cleanup = dlsym(library, "_bt_cleanup"),
        .enter = dlsym(library, "_bt_call"),
        .leave = dlsym(library, "_bt_return"),
        .record = dlsym(library, "_bt_record"),
        .switch_thread = dlsym(library, "_bt_thread"),
        .multiway = dlsym(library, "_bt_multiway"),
        .load = dlsym(library, "_bt_load"),
        .store = dlsym(library, "_bt_store"),
        .callee = dlsym(library, "_bt_enter"),
        .name = dlsym(library, "_bt_name"),
        .describe = dlsym(library, "_bt_describe"),
    };
    return true;
}

static bool takes_branches(const struct routines *routines, struct bough_error *error)
{
    return routines->record || routines_facts(routines) ||
           fail(error,
                "%s: exports none of _bt_record, _bt_call and _bt_return; define one, and "
                "include <bough/routines.h>",
                routines->path);
}

bool routines_load(struct routines *routines, const char *path, struct bough_error *error)
{
    return load(routines, path, error) && takes_branches(routines, error);
}

bool routines_load_for_replay(struct routines *routines, const char *path,
                              struct bough_error *error)
{
    return load(routines, path, error) &&
           (routines->load || routines->store || takes_branches(routines, error));
}

static void start(struct routines *routines)
{
    if (!routines->has_started && routines->startup)
        routines->startup();
    routines->has_started = true;
}

/* A conditional call or return, as on 32-bit ARM, counts as a branch. */
static enum role role_of(const struct routines *routines, const struct bough_site *site,
                         uint32_t id)
{
    if (routines->selects && !routines->selects(routines->selector, id))
        return UNSELECTED;
    if (site_is_conditional(site))
        return routines->record ? BRANCH : IGNORED;
    if (site->kind == BOUGH_JUMP && site->flags & BOUGH_INDIRECT && routines->multiway)
        return MULTIWAY;
    if (site->kind == BOUGH_CALL && (routines->enter || routines->callee))
        return CALL;
    return site->kind == BOUGH_RETURN && routines->leave ? RETURN : IGNORED;
}

static void take_multiway(struct routines *routines, uint32_t site, uint64_t target)
{
    bool is_new;
    uint32_t way = intern(&routines->ways, (uint64_t[]){site, target}, 2 * sizeof target, &is_new);
    if (is_new)
        *array_push(&routines->way_numbers) = array_extend(&routines->way_counts, site + 1)[site]++;
    routines->multiway(site, routines->way_numbers.items[way]);
}

static void take_call(struct routines *routines, uint64_t target)
{
    if (routines->enter)
        routines->enter();
    if (!routines->callee || !target)
        return;
    bool is_new;
    uint32_t function = intern(&routines->functions, &target, sizeof target, &is_new);
    if (is_new)
        *array_push(&routines->function_sites) = UINT32_MAX;
    if (routines->function_sites.items[function] == UINT32_MAX)
        routines->unnamed = function + 1;
    routines->callee(function);
}

/* Takes those from `next` on that come before an event, and returns the next after them. They are
 * selected if it is, since it ends their code. */
static size_t take_accesses(struct routines *routines, const struct bough_batch *batch,
                            size_t event, size_t next)
{
    for (; next < batch->access_count && batch->accesses[next].event == event; next++) {
        const struct bough_access *access = &batch->accesses[next];
        if (routines->was_selected && access->loads && routines->load)
            routines->load(access->address, access->size);
        if (routines->was_selected && access->stores && routines->store)
            routines->store(access->address, access->size);
    }
    return next;
}

void routines_take(struct routines *routines, const struct bough_batch *batch)
{
    user_code_begin(routines->path);
    start(routines);
    if (batch->count > 0 && batch->thread != routines->thread) {
        routines->thread = batch->thread;
        routines->unnamed = 0;
        if (routines->switch_thread)
            routines->switch_thread(batch->thread);
    }
    uint8_t *roles = array_extend(&routines->roles, batch->site_count);
    size_t next_access = 0;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t site = bough_event_site(batch->events[i]);
        if (roles[site] == UNMET)
            roles[site] = (uint8_t)role_of(routines, &batch->sites[site], site);
        routines->was_selected = roles[site] != UNSELECTED;
        next_access = take_accesses(routines, batch, i, next_access);
        if (routines->unnamed) {
            routines->function_sites.items[routines->unnamed - 1] = site;
            routines->unnamed = 0;
        }
        if (roles[site] == BRANCH)
            routines->record(site, bough_event_taken(batch->events[i]));
        else if (roles[site] == MULTIWAY && batch->targets)
            take_multiway(routines, site, batch->targets[i]);
        else if (roles[site] == CALL)
            take_call(routines, batch->targets ? batch->targets[i] : 0);
        else if (roles[site] == RETURN)
            routines->leave();
    }
    take_accesses(routines, batch, batch->count, next_access);
    user_code_end();
}

void routines_finish(struct routines *routines, struct locator *locator)
{
    user_code_begin(routines->path);
    start(routines);
    for (uint32_t site = 0; routines->describe && site < routines->roles.count; site++) {
        if (routines->roles.items[site] != BRANCH && routines->roles.items[site] != MULTIWAY)
            continue;
        struct site_cells cells = site_cells_of(locator, site);
        routines->describe(site, cells.where, cells.function);
        site_cells_free(&cells);
    }
    for (uint32_t id = 0; routines->name && id < routines->function_sites.count; id++) {
        uint32_t site = routines->function_sites.items[id];
        const char *symbol = site == UINT32_MAX ? "" : locator_symbol(locator, site);
        const uint64_t *entry = interner_key(&routines->functions, id);
        char *address = format_string("0x%" PRIx64, *entry);
        routines->name(id, *symbol ? symbol : address);
        free(address);
    }
    if (routines->cleanup)
        routines->cleanup();
    user_code_end();
}

void routines_free(struct routines *routines)
{
    free(routines->roles.items);
    interner_free(&routines->ways);
    interner_free(&routines->functions);
    free(routines->way_numbers.items);
    free(routines->way_counts.items);
    free(routines->function_sites.items);
}
