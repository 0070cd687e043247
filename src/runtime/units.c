#include "runtime/units.h"

#include "runtime/system.h"

#include <string.h>

static struct bytes units;
static struct known_unit next = {.first_word = FIRST_UNIT_WORD};
static uint32_t image_count;

static const void *table_of(const struct unit_header *header, enum unit_table table)
{
    return (const char *)header + header->tables[table].offset;
}

static bool can_add(const struct image *image, const struct unit_header *header)
{
    if (header->version != UNIT_VERSION) {
        complain("%s: holds code that another release instrumented, which is left out; "
                 "build it all again",
                 image->path);
        return false;
    }
    if (header->tables[TABLE_GROUPS].count >= (UINT32_MAX - next.first_word) / WORDS_PER_GROUP) {
        complain("%s: more than 2^26 calls and loops, so some are left out; instrument fewer files",
                 image->path);
        return false;
    }
    return true;
}

void units_add(struct image *image, struct unit *unit)
{
    if (!image->number)
        image->number = ++image_count;
    if (unit->first_word || !unit->header)
        return;
    if (!can_add(image, unit->header)) {
        unit->header = NULL;
        return;
    }
    size_t size = unit->header->size, path_size = strlen(image->path) + 1;
    struct unit_header *header = memcpy(map_memory(size + path_size), unit->header, size);
    next.header = header;
    next.nodes = table_of(header, TABLE_NODES);
    next.arcs = table_of(header, TABLE_ARCS);
    next.groups = table_of(header, TABLE_GROUPS);
    next.sites = table_of(header, TABLE_SITES);
    next.functions = table_of(header, TABLE_FUNCTIONS);
    next.frames = table_of(header, TABLE_FRAMES);
    next.strings = table_of(header, TABLE_STRINGS);
    next.bytes = table_of(header, TABLE_BYTES);
    next.image_path = memcpy((char *)header + size, image->path, path_size);
    next.image = image->number;
    next.first_slot = image->slot_count;
    bytes_add(&units, &next, sizeof next);

    unit->first_word = next.first_word;
    image->slot_count += header->slot_count;
    next.first_word += unit_count(&next, TABLE_GROUPS) * WORDS_PER_GROUP;
    next.first_number += header->number_count;
    next.first_site += unit_count(&next, TABLE_SITES);
    next.first_function += unit_count(&next, TABLE_FUNCTIONS);
    next.first_string += unit_count(&next, TABLE_STRINGS);
    next.first_frame += unit_count(&next, TABLE_FRAMES);
}

const struct known_unit *units_all(uint32_t *count)
{
    *count = (uint32_t)(units.size / sizeof next);
    return (const struct known_unit *)units.start;
}

static const struct known_unit *unit_of_word(uint32_t word)
{
    uint32_t count;
    const struct known_unit *unit = units_all(&count);
    for (; count > 1; count -= count / 2)
        if (unit[count / 2].first_word <= word)
            unit += count / 2;
    return unit;
}

static const struct unit_arc *arc_of_path(const struct known_unit *unit,
                                          const struct unit_node *node, uint32_t number)
{
    const struct unit_arc *arc = &unit->arcs[node->first_arc];
    for (uint32_t count = node->arc_count; count > 1; count -= count / 2)
        if (arc[count / 2].first_path <= number)
            arc += count / 2;
    return arc;
}

void path_of_word(uint32_t word, struct path *path)
{
    const struct known_unit *unit = path->unit = unit_of_word(word);
    word -= unit->first_word;
    const struct unit_node *node = path->end = &unit->nodes[unit->groups[word / WORDS_PER_GROUP]];
    const struct unit_arc *backwards[MAX_PATH_ARCS];
    uint32_t number = word - node->first_word, count = 0;
    if (number < node->path_count) {
        do {
            const struct unit_arc *arc = backwards[count++] = arc_of_path(unit, node, number);
            number -= arc->first_path;
            node = &unit->nodes[arc->from];
        } while (node->kind == NODE_JOIN);
    }
    path->start = node;
    path->arc_count = count;
    for (uint32_t i = 0; i < count; i++)
        path->arcs[i] = backwards[count - 1 - i];
}
