/* Each run's graphs hold only the code that it ran, so the two cut it into different blocks. A path
 * is therefore known by its function's name and by where it leaps, counted from the entry. */
#include "analysis/diff/path_diff.h"

#include "analysis/paths/path_words.h"
#include "base/interner.h"
#include "trace/wire.h"

#include <math.h>

enum { BEFORE, AFTER, SIDES };

struct sighting {
    const struct function_flow *entry; /* NULL if the path did not run. */
    uint32_t path, rank;
    uint64_t count;
};

struct moved_path {
    struct sighting sides[SIDES];
    uint32_t function;
    double change; /* In its share of the run's paths. */
};

struct compared_function {
    uint64_t totals[SIDES];
    uint32_t hottest[SIDES];
};

struct comparison {
    const struct flows *flows[SIDES];
    struct interner function_ids, path_ids;
    ARRAY(struct compared_function) functions;
    ARRAY(struct moved_path) paths;
};

static void put_leaps(byte_array *key, const struct program *program,
                      const struct function *function, struct trail path)
{
    const struct fragments *fragments = &program->fragments;
    uint64_t entry = fragments->list.items[function->places.items[0].first].start, end = 0;
    for (uint32_t i = 0; i < path.length; i++) {
        struct block_place place = function->places.items[trail_block(&function->cfg, path, i)];
        const struct fragment *last = &fragments->list.items[place.last];
        const struct bough_site *site = fragment_site(fragments, place.last);
        uint64_t start = fragments->list.items[place.first].start;
        if (start != end) {
            put_number(key, i > 0 ? end - entry : 0);
            put_number(key, start - entry);
        }
        end = last->is_last ? site->pc + site->length : last[1].start;
    }
    put_number(key, end - entry);
    put_string(key, path_ending(function, path));
}

/* Functions of one name in one module, as static ones can be, are told apart by address order. */
static uint32_t identify(struct comparison *comparison, const struct program *program,
                         const struct function *function, struct interner *met)
{
    char *label = function_label(program, function);
    const char *module =
        locator_address(program->subject->locator, function_site(program, function)).module;
    uint32_t id;
    bool is_new = false;
    for (unsigned namesake = 0; !is_new; namesake++) {
        char *name = format_string("%u/%s/%s", namesake, module, label);
        id = intern(&comparison->function_ids, name, strlen(name), NULL);
        intern(met, &id, sizeof id, &is_new);
        free(name);
    }
    free(label);
    return id;
}

static void add_function(struct comparison *comparison, int side, const struct function_flow *entry,
                         uint32_t id)
{
    const struct function *function = entry->function;
    struct compared_function *compared = &array_extend(&comparison->functions, id + 1)[id];
    compared->totals[side] = entry->flow.total;
    uint32_t *ranking = rank_paths(function);
    byte_array key = {0};
    for (uint32_t rank = 0;
         rank < function->profile.paths.count && path_count(entry, ranking[rank]) > 0; rank++) {
        key.count = 0;
        put_number(&key, id);
        put_leaps(&key, comparison->flows[side]->program, function,
                  path_trail(&function->profile, ranking[rank]));
        uint32_t index = intern(&comparison->path_ids, key.items, key.count, NULL);
        struct moved_path *path = &array_extend(&comparison->paths, index + 1)[index];
        path->function = id;
        if (!path->sides[side].entry)
            path->sides[side] = (struct sighting){entry, ranking[rank], rank + 1, 0};
        path->sides[side].count += path_count(entry, ranking[rank]);
        if (rank == 0)
            compared->hottest[side] = index;
    }
    free(key.items);
    free(ranking);
}

static void add_side(struct comparison *comparison, int side)
{
    const struct flows *flows = comparison->flows[side];
    const struct program *program = flows->program;
    struct interner met = {0};
    uint32_t *ids = allocate(program->functions.count, sizeof *ids);
    for (size_t i = 0; i < program->functions.count; i++)
        ids[i] = identify(comparison, program, &program->functions.items[i], &met);
    for (size_t i = 0; i < flows->list.count; i++) {
        const struct function_flow *entry = &flows->list.items[i];
        add_function(comparison, side, entry, ids[entry->function - program->functions.items]);
    }
    free(ids);
    interner_free(&met);
}

static double share_of_run(const struct comparison *comparison, const struct moved_path *path,
                           int side)
{
    return (double)path->sides[side].count / (double)MAX(comparison->flows[side]->paths, 1);
}

static int by_change(const void *left, const void *right)
{
    const struct moved_path *a = left, *b = right;
    if (fabs(a->change) != fabs(b->change))
        return fabs(a->change) > fabs(b->change) ? -1 : 1;
    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    int side = a->sides[BEFORE].rank == b->sides[BEFORE].rank ? AFTER : BEFORE;
    return a->sides[side].rank < b->sides[side].rank ? -1 : 1;
}

static void summarise(const struct comparison *comparison, struct table *table)
{
    double overlap = 0;
    for (size_t i = 0; i < comparison->paths.count; i++)
        overlap += fmin(share_of_run(comparison, &comparison->paths.items[i], BEFORE),
                        share_of_run(comparison, &comparison->paths.items[i], AFTER));
    uint64_t common = 0, moved = 0;
    for (size_t i = 0; i < comparison->functions.count; i++) {
        const struct compared_function *function = &comparison->functions.items[i];
        bool is_common = function->totals[BEFORE] && function->totals[AFTER];
        common += is_common;
        moved += is_common && function->hottest[BEFORE] != function->hottest[AFTER];
    }
    table_summary_as(table, (struct column){"overlap", 0, "profiles overlap"},
                     cell_share(overlap, 1));
    table_summary_as(table, (struct column){"common_functions", 0, "functions in both"},
                     cell_count(common));
    table_summary_as(table, (struct column){"moved_functions", 0, "with a new hottest path"},
                     cell_count(moved));
}

static void add_row(const struct comparison *comparison, const struct moved_path *path,
                    struct table *table)
{
    int side = path->sides[AFTER].entry ? AFTER : BEFORE;
    const struct program *program = comparison->flows[side]->program;
    const struct function *function = path->sides[side].entry->function;
    const uint64_t *totals = comparison->functions.items[path->function].totals;
    const struct sighting *old = &path->sides[BEFORE], *new = &path->sides[AFTER];
    struct trail trail = path_trail(&function->profile, path->sides[side].path);
    struct site_cells site = function_cells(program, function);
    char *blocks = path_addresses(program, function, trail);
    char *lines = path_lines(program, function, trail);
    table_row(table,
              (struct cell[]){cell_text(site.function), cell_text(blocks), cell_count(old->count),
                              cell_count(new->count), cell_share(old->count, totals[BEFORE]),
                              cell_share(new->count, totals[AFTER]), cell_nonzero(old->rank),
                              cell_nonzero(new->rank), cell_text(lines), cell_text(site.module),
                              cell_text(site.short_function), cell_text(*lines ? lines : blocks)});
    free(blocks);
    free(lines);
    site_cells_free(&site);
}

void tabulate_path_diff(const struct flows *before, const struct flows *after, struct table *table)
{
    static const struct column columns[] = {
        {"function", COLUMN_FOR_PROGRAMS, NULL},
        {"blocks", COLUMN_FOR_PROGRAMS, NULL},
        {"old_count", 0, "old count"},
        {"new_count", 0, "new count"},
        {"old_share", 0, "old share"},
        {"new_share", 0, "new share"},
        {"old_rank", 0, "old rank"},
        {"new_rank", 0, "new rank"},
        {"lines", COLUMN_FOR_PROGRAMS, NULL},
        {"module", COLUMN_FOR_PROGRAMS, NULL},
        {"function", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL},
        {"path", COLUMN_FOR_PEOPLE | COLUMN_BELOW, NULL},
    };
    struct comparison comparison = {.flows = {before, after}};
    add_side(&comparison, BEFORE);
    add_side(&comparison, AFTER);
    summarise(&comparison, table);
    struct moved_path *paths = array_extend(&comparison.paths, 0);
    for (size_t i = 0; i < comparison.paths.count; i++)
        paths[i].change = share_of_run(&comparison, &paths[i], AFTER) -
                          share_of_run(&comparison, &paths[i], BEFORE);
    qsort(paths, comparison.paths.count, sizeof *paths, by_change);
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < comparison.paths.count; i++)
        if (!table_omits_row(table))
            add_row(&comparison, &paths[i], table);
    interner_free(&comparison.function_ids);
    interner_free(&comparison.path_ids);
    free(comparison.functions.items);
    free(paths);
}
