#include "analysis/paths/path_views.h"

#include "analysis/paths/path_words.h"
#include "base/text.h"

enum { MOST_MISLED_NAMED = 3 };

static uint64_t shortfall(const struct function_flow *entry)
{
    return path_count(entry, entry->hottest) - path_count(entry, entry->greedy);
}

static int by_shortfall(const void *left, const void *right)
{
    const struct function_flow *a = left, *b = right;
    if (shortfall(a) != shortfall(b))
        return shortfall(a) > shortfall(b) ? -1 : 1;
    return (a->function > b->function) - (a->function < b->function);
}

static void name_misled(const struct flows *flows, struct table *table)
{
    size_t count = flows->list.count, misled = 0;
    struct function_flow *worst = allocate(count, sizeof *worst);
    for (size_t i = 0; i < count; i++)
        if (flows->list.items[i].verdict == EDGES_MISLEAD)
            worst[misled++] = flows->list.items[i];
    qsort(worst, misled, sizeof *worst, by_shortfall);
    if (misled == 0 && count > 0)
        table_remark(table, "An edge profile is enough: it finds every function's hottest path.");
    if (misled > 0)
        table_remark(table,
                     "An edge profile picks the wrong hot path in %s of %s functions, which run "
                     "%.1f%% of the paths.",
                     with_commas(misled).text, with_commas(count).text,
                     100.0 * (double)flows->paths_by_verdict[EDGES_MISLEAD] / (double)flows->paths);
    for (size_t i = 0; i < MIN(misled, MOST_MISLED_NAMED); i++) {
        struct site_cells site = function_cells(flows->program, worst[i].function);
        table_remark(table, "In %s its path ran %s times, and the hottest %s.", site.short_function,
                     with_commas(path_count(&worst[i], worst[i].greedy)).text,
                     with_commas(path_count(&worst[i], worst[i].hottest)).text);
        site_cells_free(&site);
    }
    free(worst);
}

static size_t distinct_paths(const struct function_flow *entry)
{
    return entry->function->profile.paths.count - (path_count(entry, entry->greedy) == 0);
}

void summarise_flows(const struct flows *flows, struct table *table)
{
    uint64_t distinct = 0;
    for (size_t i = 0; i < flows->list.count; i++)
        distinct += distinct_paths(&flows->list.items[i]);
    table_summary(table, "functions", cell_count(flows->list.count));
    table_summary_as(table, (struct column){"paths", 0, "paths run"}, cell_count(flows->paths));
    table_summary_as(table, (struct column){"distinct_paths", 0, "distinct"}, cell_count(distinct));
    table_summary_as(table, (struct column){"cut_paths", 0, "cut short"}, cell_count(flows->cut));
    table_summary_as(table, (struct column){"unlisted_paths", COLUMN_FOR_PROGRAMS, NULL},
                     cell_count(flows->unlisted));
    table_summary_as(table, (struct column){"definite_share", 0, "definite flow"},
                     cell_share(flows->definite, flows->paths));
    static const char *const keys[] = {"proved_share", "right_share", "wrong_share"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        table_summary_as(table, (struct column){keys[i], COLUMN_FOR_PROGRAMS, NULL},
                         cell_share(flows->paths_by_verdict[i], flows->paths));
    name_misled(flows, table);
}

struct ranked_path {
    uint64_t count;
    uint32_t entry, path;
};

static int by_count(const void *left, const void *right)
{
    const struct ranked_path *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    if (a->entry != b->entry)
        return a->entry < b->entry ? -1 : 1;
    return (a->path > b->path) - (a->path < b->path);
}

static void add_path(const struct flows *flows, const struct function_flow *entry, uint32_t id,
                     struct table *table)
{
    const struct function *function = entry->function;
    struct trail path = path_trail(&function->profile, id);
    struct flow_bounds bounds = flow_bounds(&entry->flow, path);
    struct site_cells site = function_cells(flows->program, function);
    char *blocks = path_addresses(flows->program, function, path);
    char *lines = path_lines(flows->program, function, path);
    uint64_t instructions = 0;
    for (uint32_t i = 0; i < path.length; i++)
        instructions += function->cfg.blocks.items[trail_block(&function->cfg, path, i)].size;
    table_row(table,
              (struct cell[]){cell_text(site.function), cell_text(blocks),
                              cell_count(path_count(entry, id)),
                              cell_share(path_count(entry, id), entry->flow.total),
                              cell_count(bounds.definite), cell_count(bounds.potential),
                              cell_flag(id == entry->greedy), cell_count(path.length),
                              cell_nonzero(instructions), cell_text(path_ending(function, path)),
                              cell_text(lines), cell_text(site.module), cell_address(site.address),
                              cell_text(site.short_function), cell_text(*lines ? lines : blocks)});
    free(blocks);
    free(lines);
    site_cells_free(&site);
}

static void tabulate_paths(const struct flows *flows, struct table *table)
{
    static const struct column columns[] = {
        {"function", COLUMN_FOR_PROGRAMS, NULL},
        {"blocks", COLUMN_FOR_PROGRAMS, NULL},
        {"count", 0, NULL},
        {"share", 0, "of function"},
        {"definite", 0, NULL},
        {"potential", 0, NULL},
        {"greedy", 0, NULL},
        {"length", COLUMN_FOR_PROGRAMS, NULL},
        {"instructions", COLUMN_FOR_PROGRAMS, NULL},
        {"ends", 0, NULL},
        {"lines", COLUMN_FOR_PROGRAMS, NULL},
        {"module", COLUMN_FOR_PROGRAMS, NULL},
        {"address", COLUMN_FOR_PROGRAMS, NULL},
        {"function", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL},
        {"path", COLUMN_FOR_PEOPLE | COLUMN_BELOW, NULL},
    };
    ARRAY(struct ranked_path) ranked = {0};
    array_extend(&ranked, 0);
    for (uint32_t i = 0; i < flows->list.count; i++)
        for (uint32_t id = 0; id < flows->list.items[i].function->profile.paths.count; id++)
            *array_push(&ranked) =
                (struct ranked_path){path_count(&flows->list.items[i], id), i, id};
    qsort(ranked.items, ranked.count, sizeof *ranked.items, by_count);
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < ranked.count; i++)
        if (!table_omits_row(table))
            add_path(flows, &flows->list.items[ranked.items[i].entry], ranked.items[i].path, table);
    free(ranked.items);
}

static void tabulate_by_function(const struct flows *flows, struct table *table)
{
    static const struct column columns[] = {
        SITE_COLUMNS,
        {"paths", 0, "paths run"},
        {"distinct_paths", 0, "distinct"},
        {"possible_paths", COLUMN_FOR_PROGRAMS, NULL},
        {"cut_paths", COLUMN_FOR_PROGRAMS, NULL},
        {"definite_share", 0, "definite"},
        {"crossing_share", COLUMN_FOR_PROGRAMS, NULL},
        {"hottest_count", 0, "hottest"},
        {"greedy_count", 0, "greedy"},
        {"verdict", 0, "edges are"},
        {"function", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL},
    };
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < flows->list.count; i++) {
        if (table_omits_row(table))
            continue;
        const struct function_flow *entry = &flows->list.items[i];
        struct site_cells site = function_cells(flows->program, entry->function);
        table_row(table, (struct cell[]){SITE_CELLS(site), cell_count(entry->flow.total),
                                         cell_count(distinct_paths(entry)),
                                         cell_number(cfg_possible_paths(&entry->function->cfg)),
                                         cell_count(entry->function->cut_paths),
                                         cell_share(entry->definite, entry->flow.total),
                                         cell_share(entry->crossing, entry->flow.total),
                                         cell_count(path_count(entry, entry->hottest)),
                                         cell_count(path_count(entry, entry->greedy)),
                                         cell_text(edge_verdict_name(entry->verdict)),
                                         cell_text(site.short_function)});
        site_cells_free(&site);
    }
}

static void add_edges(const struct program *program, const struct function_flow *entry,
                      struct table *table)
{
    const struct function *function = entry->function;
    struct site_cells site = function_cells(program, function);
    for (size_t id = 0; id < function->cfg.edges.count; id++) {
        const struct cfg_edge *edge = &function->cfg.edges.items[id];
        const struct fragment *last =
            &program->fragments.list.items[function->places.items[edge->from].last];
        uint64_t branch = locator_address(program->subject->locator, last->site).address;
        table_row(
            table,
            (struct cell[]){
                cell_text(site.module), cell_address(site.address), cell_text(site.function),
                cell_address(block_address(program, function, edge->from)),
                edge->to == CFG_EXIT ? cell_none()
                                     : cell_address(block_address(program, function, edge->to)),
                last->is_last ? cell_address(branch) : cell_none(), cell_flag(edge->is_back),
                cell_count(function->edge_counts.items[id].executed),
                cell_count(entry->flow.edges[id]),
                cell_count(function->edge_counts.items[id].apart), cell_text(site.short_function)});
    }
    site_cells_free(&site);
}

static void tabulate_edges(const struct flows *flows, struct table *table)
{
    static const struct column columns[] = {
        {"module", COLUMN_FOR_PROGRAMS, NULL},
        {"address", COLUMN_FOR_PROGRAMS, NULL},
        {"function", COLUMN_FOR_PROGRAMS, NULL},
        {"from", 0, NULL},
        {"to", 0, NULL},
        {"branch", COLUMN_FOR_PROGRAMS, NULL},
        {"back", 0, NULL},
        {"executed", 0, NULL},
        {"on_paths", 0, "on paths"},
        {"apart", 0, NULL},
        {"function", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL},
    };
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < flows->list.count; i++)
        add_edges(flows->program, &flows->list.items[i], table);
}

void tabulate_flows(const struct flows *flows, enum path_view view, struct table *table)
{
    summarise_flows(flows, table);
    if (view == PATHS_BY_PATH)
        tabulate_paths(flows, table);
    else if (view == PATHS_BY_FUNCTION)
        tabulate_by_function(flows, table);
    else
        tabulate_edges(flows, table);
}
