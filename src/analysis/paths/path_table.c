#include "analysis/paths/path_table.h"

/* With this bit, a code is an id in `long_codes`. No last code is full, so none has it. */
#define LONG_PATH (UINT64_C(1) << 63)

enum { FIRST_SLOT_COUNT = 1024 };

void path_table_init(struct path_table *table, struct program *program, size_t max_paths)
{
    *table = (struct path_table){program, max_paths, max_paths * EDGES_PER_PATH,
                                 allocate(FIRST_SLOT_COUNT, sizeof *table->slots),
                                 .slot_count = FIRST_SLOT_COUNT};
}

static struct function *function_at(const struct path_table *table, uint32_t fragment)
{
    const struct program *program = table->program;
    return &program->functions.items[program->fragments.list.items[fragment].function];
}

static unsigned bits_in(uint64_t code)
{
    return 63 - (unsigned)__builtin_clzll(code);
}

static struct trail decode(struct path_table *table, struct coded_path path, uint32_t last)
{
    const struct fragment *fragments = table->program->fragments.list.items;
    const struct cfg *cfg = &function_at(table, path.start)->cfg;
    uint32_t *edges = array_extend(&table->edges, cfg->blocks.count), length = 0;
    uint32_t stop = last == NO_FRAGMENT ? CFG_EXIT : fragments[last].block;
    unsigned left = bits_in(*path.codes);
    for (uint32_t at = fragments[path.start].block; at != stop;) {
        const struct cfg_block *block = &cfg->blocks.items[at];
        unsigned width = choice_bits(block->edge_count);
        if (width > left)
            left = bits_in(*++path.codes);
        left -= width;
        uint32_t id = block->first_edge + (uint32_t)(*path.codes >> left & ((1U << width) - 1));
        edges[length++] = id;
        if (edge_ends_path(&cfg->edges.items[id]))
            break;
        at = cfg->edges.items[id].to;
    }
    return (struct trail){edges, length};
}

static void count_apart(struct function *function, struct trail trail)
{
    for (uint32_t i = 0; i < trail.length; i++)
        function->edge_counts.items[trail.edges[i]].apart++;
}

void path_table_add_cut(struct path_table *table, struct coded_path path, uint32_t last)
{
    struct function *function = function_at(table, path.start);
    function->cut_paths++;
    count_apart(function, decode(table, path, last));
}

static void grow(struct path_table *table)
{
    struct path_slot *old = table->slots;
    size_t old_count = table->slot_count;
    table->slot_count *= 2;
    table->slots = allocate(table->slot_count, sizeof *table->slots);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].count)
            *path_table_probe(table, old[i].start, old[i].code) = old[i];
    free(old);
}

static uint64_t key_of(struct path_table *table, struct coded_path path)
{
    size_t size = path.code_count * sizeof *path.codes;
    if (path.code_count == 1)
        return *path.codes;
    return LONG_PATH | (table->paths_left ? intern(&table->long_codes, path.codes, size, NULL)
                                          : interner_find(&table->long_codes, path.codes, size));
}

uint32_t path_table_add(struct path_table *table, struct coded_path path)
{
    if (2 * table->used >= table->slot_count)
        grow(table);
    uint64_t code = key_of(table, path);
    struct path_slot *slot = path_table_probe(table, path.start, code);
    if (slot->count == 0) {
        struct function *function = function_at(table, path.start);
        struct trail trail = decode(table, path, NO_FRAGMENT);
        if (table->paths_left == 0 || table->edges_left < trail.length) {
            table->paths_left = 0;
            function->unlisted_paths++;
            count_apart(function, trail);
            return NO_PATH;
        }
        table->paths_left--;
        table->edges_left -= trail.length;
        table->used++;
        *slot =
            (struct path_slot){code, 0, path.start, path_profile_add(&function->profile, trail)};
    }
    slot->count++;
    return slot->path;
}

void path_table_finish(struct path_table *table)
{
    for (size_t i = 0; i < table->slot_count; i++) {
        const struct path_slot *slot = &table->slots[i];
        if (slot->count)
            function_at(table, slot->start)->profile.paths.items[slot->path].count = slot->count;
    }
    free(table->slots);
    free(table->edges.items);
    interner_free(&table->long_codes);
}
