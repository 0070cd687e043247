#include "analysis/profile/function_views.h"

#include "analysis/profile/views.h"
#include "symbols/names.h"

struct ranked {
    double cost, instructions;
    uint32_t id;
};

typedef ARRAY(struct ranked) ranking;

static int by_cost(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->cost != b->cost)
        return a->cost > b->cost ? -1 : 1;
    if (a->instructions != b->instructions)
        return a->instructions > b->instructions ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void rank(ranking *list, uint32_t id, const struct costs *costs, enum metric metric)
{
    *array_push(list) = (struct ranked){costs->of[metric], costs->of[METRIC_INSTRUCTIONS], id};
}

static void sort(ranking *list)
{
    qsort(array_extend(list, 0), list->count, sizeof *list->items, by_cost);
}

const char *routine_name(const struct call_graph *graph, uint32_t routine)
{
    return routine == NO_ROUTINE ? "[small calls]" : graph->routines.items[routine].name;
}

const char *routine_module(const struct cost_profile *profile, uint32_t routine)
{
    return routine == NO_ROUTINE ? ""
                                 : locator_address(profile->subject->locator,
                                                   profile->graph.routines.items[routine].site)
                                       .module;
}

static bool routine_matches(const struct cost_profile *profile, uint32_t id,
                            const struct globs *globs)
{
    const struct routine *routine = &profile->graph.routines.items[id];
    return globs_match_symbol(globs, routine->name) ||
           (!routine->is_inlined &&
            globs_match_function(globs, profile->subject->locator, routine->site));
}

bool routine_is_selected(const struct cost_profile *profile, uint32_t id)
{
    const struct subject *subject = profile->subject;
    const struct filter *filter = &subject->filter;
    if (id == NO_ROUTINE)
        return !filter_picks_sites(filter);
    uint32_t module = subject_site(subject, profile->graph.routines.items[id].site)->module;
    return (!filter->modules.count ||
            globs_match_module(&filter->modules, subject->locator, module)) &&
           (!filter->functions.count || routine_matches(profile, id, &filter->functions));
}

/* The frames that were open around a region have nothing of their own. */
static bool has_run(const struct routine *routine)
{
    return routine->calls > 0 || routine->own.of[METRIC_INSTRUCTIONS] > 0 || routine->is_inlined;
}

static const char *source_of(const struct cost_profile *profile, const struct routine *routine)
{
    const struct bough_frame *frame =
        routine->is_inlined ? NULL
                            : locator_position(profile->subject->locator, routine->site).frame;
    while (frame && frame->inlined_at)
        frame = frame->inlined_at;
    return frame ? frame->file : NULL;
}

// clang-format off
#define COST_COLUMNS                                                                               \
    {"time", COLUMN_FOR_PEOPLE, "own time"}, {"total time", COLUMN_FOR_PEOPLE, NULL},              \
    {"calls", 0, NULL}, {"instructions", 0, NULL}, {"mispredicts", 0, "misses"},                   \
    {"cycles", COLUMN_FOR_PROGRAMS, NULL}, {"total_instructions", COLUMN_FOR_PROGRAMS, NULL},      \
    {"total_mispredicts", COLUMN_FOR_PROGRAMS, NULL}, {"total_cycles", COLUMN_FOR_PROGRAMS, NULL}, \
    DETAIL_COLUMNS, {"mostly", COLUMN_FOR_PEOPLE, NULL}
#define COST_CELLS(profile, routine)                                                               \
    cell_share((routine)->own.of[METRIC_CYCLES], (profile)->run_cycles),                           \
    cell_share((routine)->total.of[METRIC_CYCLES], (profile)->run_cycles),                         \
    (routine)->is_inlined ? cell_none() : cell_count((routine)->calls),                            \
    cell_cost(&(routine)->own, METRIC_INSTRUCTIONS), cell_cost(&(routine)->own, METRIC_MISPREDICTS),\
    cell_cost(&(routine)->own, METRIC_CYCLES), TOTAL_CELLS(&(routine)->total),                     \
    DETAIL_CELLS(&(routine)->own), cell_text(cycle_part_name(chief_cycle_part(&(routine)->own)))
#define TOTAL_CELLS(total)                                                                         \
    cell_cost(total, METRIC_INSTRUCTIONS), cell_cost(total, METRIC_MISPREDICTS),                   \
    cell_cost(total, METRIC_CYCLES)
// clang-format on

static void add_function(const struct cost_profile *profile, uint32_t id, struct table *table)
{
    const struct routine *routine = &profile->graph.routines.items[id];
    struct subject *subject = profile->subject;
    uint64_t start =
        routine->is_inlined
            ? 0
            : subject->functions.list.items[function_of_site(&subject->functions, routine->site)]
                  .start;
    uint64_t base = subject_site(subject, routine->site)->pc -
                    locator_address(subject->locator, routine->site).address;
    char *name = short_name(routine->name),
         *shown = format_string("%s%s", name, routine->is_inlined ? " (inlined)" : "");
    table_row(table,
              (struct cell[]){cell_text(routine_module(profile, id)), cell_text(routine->name),
                              COST_CELLS(profile, routine),
                              start ? cell_address(start - base) : cell_none(),
                              cell_text(table->for_people ? NULL : source_of(profile, routine)),
                              cell_flag(routine->is_inlined), cell_text(shown),
                              cell_text(routine_module(profile, id))});
    free(name);
    free(shown);
}

static void tabulate_flat(const struct cost_profile *profile,
                          const struct function_view_options *options, struct table *table)
{
    static struct column columns[] = {{"module", COLUMN_FOR_PROGRAMS, NULL},
                                      {"function", COLUMN_FOR_PROGRAMS, NULL},
                                      COST_COLUMNS,
                                      {"address", COLUMN_FOR_PROGRAMS, NULL},
                                      {"file", COLUMN_FOR_PROGRAMS, NULL},
                                      {"inlined", COLUMN_FOR_PROGRAMS, NULL},
                                      {"function", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL},
                                      {"module", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL}};
    ranking list = {0};
    for (uint32_t id = 0; id < profile->graph.routines.count; id++) {
        const struct routine *routine = &profile->graph.routines.items[id];
        if (has_run(routine) && routine_is_selected(profile, id))
            rank(&list, id, options->by_total ? &routine->total : &routine->own, options->metric);
    }
    sort(&list);
    use_cost_columns(profile, columns, COUNT_OF(columns), table);
    for (size_t i = 0; i < list.count; i++)
        if (!table_omits_row(table))
            add_function(profile, list.items[i].id, table);
    free(list.items);
}

/* The same sums over a tree whose routines are modules. Calls too small to have a context of their
 * own count towards their module's total only by its own code. */
static struct call_graph graph_of_modules(const struct cost_profile *profile)
{
    const struct call_graph *graph = &profile->graph;
    struct call_graph modules = {0};
    uint32_t *ids = allocate(graph->routines.count, sizeof *ids);
    for (uint32_t id = 0; id < graph->routines.count; id++)
        ids[id] = inlined_routine(&modules, profile->subject, routine_module(profile, id),
                                  graph->routines.items[id].site);
    for (size_t id = 0; id < graph->tree.count; id++) {
        struct call_node *node = array_push(&modules.tree);
        *node = graph->tree.items[id];
        node->routine = node->routine == NO_ROUTINE ? NO_ROUTINE : ids[node->routine];
        node->caller = NO_ROUTINE;
    }
    call_graph_absorb(&modules, &modules.tree, NULL);
    for (size_t id = 0; id < modules.routines.count; id++) {
        struct routine *module = &modules.routines.items[id];
        *module = (struct routine){module->name, module->site, .total = module->total};
    }
    for (uint32_t id = 0; id < graph->routines.count; id++)
        if (routine_is_selected(profile, id))
            costs_add(&modules.routines.items[ids[id]].own, &graph->routines.items[id].own);
    for (size_t i = 0; i < graph->edges.count; i++)
        if (ids[graph->edges.items[i].caller] != ids[graph->edges.items[i].callee])
            modules.routines.items[ids[graph->edges.items[i].callee]].calls +=
                graph->edges.items[i].calls;
    free(ids);
    return modules;
}

static void tabulate_modules(const struct cost_profile *profile,
                             const struct function_view_options *options, struct table *table)
{
    static struct column columns[] = {{"module", COLUMN_FOR_PROGRAMS, NULL},
                                      COST_COLUMNS,
                                      {"module", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL}};
    struct call_graph modules = graph_of_modules(profile);
    ranking list = {0};
    array_extend(&modules.routines, 0);
    for (uint32_t id = 0; id < modules.routines.count; id++) {
        struct routine *module = &modules.routines.items[id];
        for (int metric = 0; metric < METRIC_COUNT; metric++)
            module->total.of[metric] = fmax(module->total.of[metric], module->own.of[metric]);
        if (module->own.of[METRIC_INSTRUCTIONS] > 0)
            rank(&list, id, options->by_total ? &module->total : &module->own, options->metric);
    }
    sort(&list);
    use_cost_columns(profile, columns, COUNT_OF(columns), table);
    for (size_t i = 0; i < list.count; i++) {
        const struct routine *module = &modules.routines.items[list.items[i].id];
        table_row(table, (struct cell[]){cell_text(module->name), COST_CELLS(profile, module),
                                         cell_text(module->name)});
    }
    free(list.items);
    call_graph_free(&modules);
}

static void add_edge(const struct cost_profile *profile, const struct call_edge *edge,
                     struct table *table)
{
    const struct routine *routines = profile->graph.routines.items;
    char *caller = short_name(routines[edge->caller].name),
         *callee = short_name(routines[edge->callee].name);
    table_row(table,
              (struct cell[]){
                  cell_text(routines[edge->caller].name), cell_text(routines[edge->callee].name),
                  cell_share(edge->total.of[METRIC_CYCLES], profile->run_cycles),
                  routines[edge->callee].is_inlined ? cell_none() : cell_count(edge->calls),
                  TOTAL_CELLS(&edge->total), cell_text(routine_module(profile, edge->caller)),
                  cell_text(routine_module(profile, edge->callee)), cell_text(caller),
                  cell_text(callee)});
    free(caller);
    free(callee);
}

static void tabulate_edges(const struct cost_profile *profile,
                           const struct function_view_options *options, const bool *chosen,
                           struct table *table)
{
    static const struct column columns[] = {{"caller", COLUMN_FOR_PROGRAMS, NULL},
                                            {"callee", COLUMN_FOR_PROGRAMS, NULL},
                                            {"total time", COLUMN_FOR_PEOPLE, NULL},
                                            {"calls", 0, NULL},
                                            {"total_instructions", 0, "instructions"},
                                            {"total_mispredicts", 0, "misses"},
                                            {"total_cycles", COLUMN_FOR_PROGRAMS, NULL},
                                            {"caller_module", COLUMN_FOR_PROGRAMS, NULL},
                                            {"callee_module", COLUMN_FOR_PROGRAMS, NULL},
                                            {"caller", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL},
                                            {"callee", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL}};
    const struct call_graph *graph = &profile->graph;
    bool up = options->view == VIEW_CALLERS;
    ranking list = {0};
    for (uint32_t id = 0; id < graph->edges.count; id++) {
        const struct call_edge *edge = &graph->edges.items[id];
        if (chosen[up ? edge->callee : edge->caller] &&
            routine_is_selected(profile, up ? edge->caller : edge->callee) &&
            (edge->calls > 0 || edge->total.of[METRIC_INSTRUCTIONS] > 0))
            rank(&list, id, &edge->total, options->metric);
    }
    sort(&list);
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < list.count; i++)
        if (!table_omits_row(table))
            add_edge(profile, &graph->edges.items[list.items[i].id], table);
    if (list.count == 0)
        table_remark(table, up ? "Nothing that was recorded called it." : "It calls nothing.");
    free(list.items);
}

/* By routine; or NULL, with an error, if a glob names none. */
static bool *choose_routines(const struct cost_profile *profile, const struct globs *globs,
                             struct bough_error *error)
{
    bool *chosen = allocate(profile->graph.routines.count, sizeof *chosen);
    for (size_t i = 0; i < globs->count; i++) {
        bool names_any = false;
        for (uint32_t id = 0; id < profile->graph.routines.count; id++)
            if (routine_matches(profile, id, &(struct globs){&globs->items[i], 1, 1}))
                names_any = chosen[id] = true;
        if (names_any)
            continue;
        char *advice = advise_on_absent_function(profile->subject, globs->items[i]);
        error_set(error, "%s: '%s' %s", profile->subject->name, globs->items[i],
                  advice ? advice : "did not run in what is selected");
        free(advice);
        free(chosen);
        return NULL;
    }
    return chosen;
}

bool tabulate_functions(const struct cost_profile *profile,
                        const struct function_view_options *options, struct table *table,
                        struct bough_error *error)
{
    bool *chosen = choose_routines(profile, &options->globs, error);
    if (!chosen)
        return false;
    summarise_profile(profile, table);
    if (options->view == VIEW_FUNCTIONS)
        tabulate_flat(profile, options, table);
    else if (options->view == VIEW_MODULES)
        tabulate_modules(profile, options, table);
    else if (options->view == VIEW_CALLERS || options->view == VIEW_CALLEES)
        tabulate_edges(profile, options, chosen, table);
    else
        tabulate_call_tree(profile, options, table);
    table_end_group(table);
    remark_on_model(profile, table);
    free(chosen);
    return true;
}
