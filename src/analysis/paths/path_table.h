/* Counts paths by their choices, so that only paths that ran cost anything, however many a graph
 * allows. A path's code is a 1 bit followed by the number of each edge that it chose. A long path
 * has full codes before its last. */
#ifndef BOUGH_ANALYSIS_PATHS_PATH_TABLE_H
#define BOUGH_ANALYSIS_PATHS_PATH_TABLE_H

#include "analysis/paths/program.h"

enum { EMPTY_CODE = 1, FULL_CODE_BITS = 40 };

/* The paths that are listed have no more edges than this many for each that is allowed. */
enum { DEFAULT_MAX_PATHS = 4000000, EDGES_PER_PATH = 16 };

struct path_slot {
    uint64_t code, count;
    uint32_t start, path; /* A fragment, and an id in its function's profile. */
};

struct path_table {
    struct program *program;
    size_t paths_left, edges_left;
    struct path_slot *slots;
    size_t slot_count, used;
    struct interner long_codes;
    ARRAY(uint32_t) edges;
};

struct coded_path {
    uint32_t start;
    const uint64_t *codes;
    size_t code_count;
};

void path_table_init(struct path_table *table, struct program *program, size_t max_paths);
/* Counts a whole path and returns its id, or NO_PATH if there is no room to list it. */
uint32_t path_table_add(struct path_table *table, struct coded_path path);
/* Counts a path that lacks its start or its end. `last` is NO_FRAGMENT if it has its end. */
void path_table_add_cut(struct path_table *table, struct coded_path path, uint32_t last);
/* Puts the counts into the functions' profiles, and frees the table. */
void path_table_finish(struct path_table *table);

static inline unsigned choice_bits(uint32_t edge_count)
{
    return edge_count > 1 ? 32 - (unsigned)__builtin_clz(edge_count - 1) : 0;
}

/* The slot of a path of one code, or an empty one, whose count is 0. */
static inline struct path_slot *path_table_probe(const struct path_table *table, uint32_t start,
                                                 uint64_t code)
{
    for (size_t i = ((code ^ (uint64_t)start << 32) + start) * 0x9e3779b97f4a7c15 >> 32;; i++) {
        struct path_slot *slot = &table->slots[i & (table->slot_count - 1)];
        if ((slot->code == code && slot->start == start) || slot->count == 0)
            return slot;
    }
}

#endif
