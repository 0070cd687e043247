#include "runtime/definitions.h"

#include "runtime/sections.h"

#include <bough/trace.h>

static struct {
    struct bytes sites;     /* struct defined_site, by id. */
    struct bytes unwritten; /* The payload of the next SITE section. */
    uint64_t last_pc;
    /* Arrays of numbers that are 0 until the thing is defined. */
    struct bytes site_ids, functions, modules, string_numbers, frame_numbers;
    uint32_t given_ids[FIRST_AUTOMATIC_NUMBER], outside_ids[2];
    uint32_t module_count, string_count, frame_count;
    struct bytes strings, frames; /* For the POSN section. */
} defined;

static uint32_t *entry(struct bytes *array, uint32_t index)
{
    size_t wanted = (index + (size_t)1) * sizeof(uint32_t);
    if (wanted > array->size)
        bytes_extend(array, wanted - array->size);
    return (uint32_t *)array->start + index;
}

struct defined_site *site_with_id(uint32_t id)
{
    return (struct defined_site *)defined.sites.start + id;
}

static uint32_t site_count(void)
{
    return (uint32_t)(defined.sites.size / sizeof(struct defined_site));
}

/* Returns its number from 1. */
static uint32_t define_module(uint32_t image, const char *path)
{
    uint32_t *number = entry(&defined.modules, image);
    if (!*number) {
        struct bytes *out = section_begin();
        bytes_string(out, path);
        bytes_string(out, ""); /* With no build id, nobody looks the addresses up in the file. */
        bytes_number(out, image_base(image));
        section_end(SECTION_MODULE);
        *number = ++defined.module_count;
    }
    return *number;
}

static struct bytes *begin_graph_section(const struct known_unit *unit)
{
    struct bytes *out = section_begin();
    bytes_string(out, unit_string(unit, unit->header->file));
    return out;
}

static void define_function(const struct known_unit *unit, uint32_t index)
{
    uint32_t *is_defined = entry(&defined.functions, unit->first_function + index);
    if (*is_defined)
        return;
    *is_defined = true;
    const struct unit_function *function = &unit->functions[index];
    struct bytes *out = begin_graph_section(unit);
    bytes_number(out, pc_of_slot(unit, function->slot));
    bytes_add(out, unit->bytes + function->graph, function->graph_size);
    section_end(SECTION_GRAPH);
}

/* These two return a number from 1. */
static uint32_t define_string(const struct known_unit *unit, uint32_t index)
{
    uint32_t *number = entry(&defined.string_numbers, unit->first_string + index);
    if (!*number) {
        bytes_string(&defined.strings, unit_string(unit, index));
        *number = ++defined.string_count;
    }
    return *number;
}

static uint32_t define_frame(const struct known_unit *unit, uint32_t index)
{
    if (index == UNIT_NONE)
        return 0;
    if (!*entry(&defined.frame_numbers, unit->first_frame + index)) {
        const struct unit_frame *frame = &unit->frames[index];
        uint32_t caller = define_frame(unit, frame->inlined_at);
        bytes_number(&defined.frames, define_string(unit, frame->function) - 1);
        bytes_number(&defined.frames, define_string(unit, frame->file) - 1);
        bytes_number(&defined.frames, frame->line);
        bytes_number(&defined.frames, frame->column);
        bytes_number(&defined.frames, caller);
        *entry(&defined.frame_numbers, unit->first_frame + index) = ++defined.frame_count;
    }
    return *entry(&defined.frame_numbers, unit->first_frame + index);
}

/* Returns its id plus 1. */
static uint32_t add_site(struct defined_site site, uint32_t module, unsigned kind, unsigned flags)
{
    site.id = site_count();
    site.is_conditional = flags & BOUGH_CONDITIONAL;
    bytes_add(&defined.sites, &site, sizeof site);
    struct bytes *out = &defined.unwritten;
    bytes_number(out, encode_difference(site.pc - defined.last_pc));
    bytes_number(out, module);
    bytes_number(out, kind);
    bytes_number(out, flags);
    bytes_number(out, SLOT_SIZE);
    bytes_number(out, 0);
    bytes_number(out, site.target != 0);
    if (site.target)
        bytes_number(out, encode_difference(site.target - site.pc));
    defined.last_pc = site.pc;
    return site.id + 1;
}

struct defined_site *define_site(const struct known_unit *unit, uint32_t index)
{
    const struct unit_site *site = &unit->sites[index];
    bool is_shared = site->number < FIRST_AUTOMATIC_NUMBER && site->flags & BOUGH_CONDITIONAL;
    uint32_t *id = is_shared ? &defined.given_ids[site->number]
                             : entry(&defined.site_ids, unit->first_site + index);
    if (!*id) {
        define_function(unit, site->function);
        struct defined_site new_site = {
            .pc = pc_of_slot(unit, site->slot),
            .target = site->target == UNIT_NONE ? 0 : pc_of_slot(unit, site->target),
            .symbol = define_string(unit, unit->functions[site->function].name),
        };
        new_site.frame = define_frame(unit, site->frame);
        *id = add_site(new_site, define_module(unit->image, unit->image_path), site->kind,
                       site->flags);
    }
    return site_with_id(*id - 1);
}

struct defined_site *define_outside_site(enum outside which)
{
    uint32_t *id = &defined.outside_ids[which];
    if (!*id)
        *id = add_site((struct defined_site){.pc = OUTSIDE_PC + which * SLOT_SIZE},
                       define_module(0, "[uninstrumented]"),
                       which == OUTSIDE_CALL ? BOUGH_CALL : BOUGH_JUMP, BOUGH_INDIRECT);
    return site_with_id(*id - 1);
}

static struct bytes *begin_packed_section(void)
{
    struct bytes *out = section_begin();
    bytes_number(out, PACKED_RAW);
    return out;
}

void definitions_write(void)
{
    if (defined.unwritten.size == 0)
        return;
    bytes_add(begin_packed_section(), defined.unwritten.start, defined.unwritten.size);
    section_end(SECTION_SITES);
    defined.unwritten.size = defined.last_pc = 0;
}

void definitions_finish(void)
{
    definitions_write();
    /* Naming every file lets the optimiser tell one that never ran from a foreign profile. */
    uint32_t count;
    for (const struct known_unit *unit = units_all(&count); count > 0; unit++, count--) {
        begin_graph_section(unit);
        section_end(SECTION_GRAPH);
    }

    struct bytes *out = begin_packed_section();
    bytes_number(out, defined.string_count);
    bytes_add(out, defined.strings.start, defined.strings.size);
    bytes_number(out, defined.frame_count);
    bytes_add(out, defined.frames.start, defined.frames.size);
    for (uint32_t id = 0; id < site_count(); id++) {
        bytes_number(out, site_with_id(id)->symbol);
        bytes_number(out, site_with_id(id)->frame);
    }
    section_end(SECTION_POSITIONS);

    out = begin_packed_section();
    for (uint32_t id = 0; id < site_count(); id++) {
        bytes_number(out, site_with_id(id)->taken);
        bytes_number(out, site_with_id(id)->not_taken);
    }
    section_end(SECTION_COUNTS);
}

void definitions_forget(void)
{
    struct bytes *all[] = {&defined.sites,          &defined.unwritten,     &defined.site_ids,
                           &defined.functions,      &defined.modules,       &defined.strings,
                           &defined.string_numbers, &defined.frame_numbers, &defined.frames};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        bytes_free(all[i]);
    defined = (__typeof__(defined)){0};
}
