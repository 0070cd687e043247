#include "runtime/routines.h"

#include "runtime/destination.h"
#include "runtime/minimal_trace.h"
#include "runtime/system.h"
#include "runtime/units.h"

#include <bough/routines.h>
#include <bough/trace.h>
#include <stdio.h>
#include <string.h>

#define DECLARE_WEAK(name) extern __typeof__(_bt_##name) _bt_##name __attribute__((weak));
#define DECLARE_POINTER(name) __typeof__(_bt_##name) *on_##name;
BOUGH_EACH_ROUTINE(DECLARE_WEAK)

static struct {
    BOUGH_EACH_ROUTINE(DECLARE_POINTER)
} routines;

static bool are_users;
static uint32_t last_thread;
/* A byte for each site and function of the process: whether a routine has been told of it. */
static struct bytes sites_met, functions_met;

/* The linker prefers a stand-in to a definition in a shared library. */
static void *resolve(void *linked, const char *name)
{
    void *routine = linked && linked == (void *)__bough_absent ? find_symbol(name) : linked;
    are_users |= routine != NULL;
    return routine;
}

void routines_find(void)
{
#define RESOLVE(name) routines.on_##name = resolve(_bt_##name, "_bt_" #name);
    BOUGH_EACH_ROUTINE(RESOLVE)
}

bool routines_start(void)
{
    if (!are_users) {
        if (!destination_wants_minimal_trace())
            return false;
        routines.on_startup = minimal_trace_flush;
        routines.on_record = minimal_trace_record;
        routines.on_call = minimal_trace_call;
        routines.on_return = minimal_trace_return;
        routines.on_cleanup = minimal_trace_finish;
    }
    if (routines.on_startup)
        routines.on_startup();
    return true;
}

bool routines_are_users(void)
{
    return are_users;
}

void routines_switch_thread(uint32_t thread)
{
    if (thread != last_thread && routines.on_thread)
        routines.on_thread(thread);
    last_thread = thread;
}

static void meet(struct bytes *met, uint32_t index)
{
    if (index >= met->size)
        bytes_extend(met, index + 1 - met->size);
    met->start[index] = true;
}

static bool was_met(const struct bytes *met, uint32_t index)
{
    return index < met->size && met->start[index];
}

static void take_arc(const struct known_unit *unit, const struct unit_arc *arc)
{
    if (arc->site == UNIT_NONE || unit->sites[arc->site].number == UNIT_NONE)
        return;
    const struct unit_site *site = &unit->sites[arc->site];
    if (site->flags & BOUGH_CONDITIONAL) {
        if (!routines.on_record)
            return;
        routines.on_record(unit_number(unit, site), arc->way == 0);
    } else {
        if (!routines.on_multiway)
            return;
        routines.on_multiway(unit_number(unit, site), arc->way);
    }
    meet(&sites_met, unit->first_site + arc->site);
}

void routines_take(uint32_t word)
{
    struct path path;
    path_of_word(word, &path);
    if (path.start->kind == NODE_ENTRY && routines.on_call)
        routines.on_call();
    if (path.start->kind == NODE_ENTRY && routines.on_enter) {
        uint32_t function = path.unit->first_function + path.start->function;
        meet(&functions_met, function);
        routines.on_enter(function);
    }
    for (uint32_t i = 0; i < path.arc_count; i++)
        take_arc(path.unit, path.arcs[i]);
    if (path.end->kind == NODE_RETURN && routines.on_return)
        routines.on_return();
}

void routines_access(uint64_t address, uint32_t size, bool is_store)
{
    __typeof__(_bt_load) *routine = is_store ? routines.on_store : routines.on_load;
    if (routine)
        routine(address, size);
}

static void describe_site(const struct known_unit *unit, const struct unit_site *site)
{
    char where[512];
    if (site->frame == UNIT_NONE) {
        snprintf(where, sizeof where, "%s", unit_string(unit, unit->header->file));
    } else {
        const struct unit_frame *frame = &unit->frames[site->frame];
        snprintf(where, sizeof where, "%s:%u", basename(unit_string(unit, frame->file)),
                 frame->line);
    }
    routines.on_describe(unit_number(unit, site), where,
                         unit_string(unit, unit->functions[site->function].name));
}

void routines_finish(void)
{
    uint32_t count;
    for (const struct known_unit *unit = units_all(&count); count > 0; unit++, count--) {
        for (uint32_t i = 0; routines.on_describe && i < unit_count(unit, TABLE_SITES); i++)
            if (was_met(&sites_met, unit->first_site + i))
                describe_site(unit, &unit->sites[i]);
        for (uint32_t i = 0; routines.on_name && i < unit_count(unit, TABLE_FUNCTIONS); i++)
            if (was_met(&functions_met, unit->first_function + i))
                routines.on_name(unit->first_function + i,
                                 unit_string(unit, unit->functions[i].name));
    }
    if (routines.on_cleanup)
        routines.on_cleanup();
}
