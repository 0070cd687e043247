/* The instrumented object files of the process, and the meaning of their words. */
#ifndef BOUGH_RUNTIME_UNITS_H
#define BOUGH_RUNTIME_UNITS_H

#include "runtime/runtime.h"

/* Words below this belong to no unit. */
enum { FIRST_UNIT_WORD = WORDS_PER_GROUP };

/* The runtime's own copy, which outlives a library that is unloaded. */
struct known_unit {
    const struct unit_header *header;
    const struct unit_node *nodes;
    const struct unit_arc *arcs;
    const uint32_t *groups, *strings;
    const struct unit_site *sites;
    const struct unit_function *functions;
    const struct unit_frame *frames;
    const char *bytes, *image_path;

    uint32_t image;
    uint64_t first_slot; /* Within its image. */
    /* Where its own indexes start among those of the whole process. */
    uint32_t first_word, first_number, first_site, first_function, first_string, first_frame;
};

struct path {
    const struct known_unit *unit;
    const struct unit_node *start, *end;
    /* In order. Each arc leads to the next one's `from`, and the last to `end`. */
    const struct unit_arc *arcs[MAX_PATH_ARCS];
    uint32_t arc_count;
};

/* Sets the unit's first word, unless it has to be left out. */
void units_add(struct image *image, struct unit *unit);
/* These move when a unit is added. */
const struct known_unit *units_all(uint32_t *count);

void path_of_word(uint32_t word, struct path *path);

static inline const char *unit_string(const struct known_unit *unit, uint32_t index)
{
    return unit->bytes + unit->strings[index];
}

static inline uint32_t unit_count(const struct known_unit *unit, enum unit_table table)
{
    return unit->header->tables[table].count;
}

/* The branch_unique_num of a site that has one. */
static inline uint32_t unit_number(const struct known_unit *unit, const struct unit_site *site)
{
    return site->number + (site->number < FIRST_AUTOMATIC_NUMBER ? 0 : unit->first_number);
}

#endif
