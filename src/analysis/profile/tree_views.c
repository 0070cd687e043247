/* The call tree from the top, and from the bottom: each function's own cost, split by the chains
 * of callers that led to it. */
#include "analysis/profile/function_views.h"

#include "symbols/names.h"

enum { DEEPEST_SHOWN = 512 };

struct tree_view {
    const struct cost_profile *profile;
    enum metric metric;
    double least;
    struct table *table;
    call_tree tree;
    struct costs *totals;
    struct children children;
};

/* A node, and what it brings to a row. In a row from the bottom, `origin` is the callee. */
struct strand {
    uint32_t node, origin;
};

/* Strands of one routine. */
struct bundle {
    size_t first, count;
    uint32_t routine;
    uint64_t calls;
    struct costs own, total;
};

static int by_routine(const void *left, const void *right, void *tree)
{
    const struct call_node *nodes = ((const call_tree *)tree)->items;
    const struct strand *a = left, *b = right;
    if (nodes[a->node].routine != nodes[b->node].routine)
        return nodes[a->node].routine < nodes[b->node].routine ? -1 : 1;
    return (a->origin > b->origin) - (a->origin < b->origin);
}

static int by_total(const void *left, const void *right, void *metric)
{
    const struct bundle *a = left, *b = right;
    double x = a->total.of[*(enum metric *)metric], y = b->total.of[*(enum metric *)metric];
    return x != y ? (x < y) - (x > y) : (a->routine > b->routine) - (a->routine < b->routine);
}

static void add_row(const struct tree_view *view, const struct bundle *bundle, int depth,
                    bool has_own)
{
    const struct cost_profile *profile = view->profile;
    const char *name = routine_name(&profile->graph, bundle->routine);
    bool is_inlined =
        bundle->routine != NO_ROUTINE && profile->graph.routines.items[bundle->routine].is_inlined;
    char *brief = short_name(name),
         *shown = format_string("%*s%s%s", depth, "", brief, is_inlined ? " (inlined)" : "");
    table_row(
        view->table,
        (struct cell[]){
            cell_count((uint64_t)depth), cell_text(routine_module(profile, bundle->routine)),
            cell_text(name), cell_share(bundle->total.of[METRIC_CYCLES], profile->run_cycles),
            has_own ? cell_share(bundle->own.of[METRIC_CYCLES], profile->run_cycles) : cell_none(),
            is_inlined && has_own ? cell_none() : cell_count(bundle->calls),
            cell_cost(&bundle->own, METRIC_INSTRUCTIONS),
            cell_cost(&bundle->own, METRIC_MISPREDICTS), cell_cost(&bundle->own, METRIC_CYCLES),
            cell_cost(&bundle->total, METRIC_INSTRUCTIONS),
            cell_cost(&bundle->total, METRIC_MISPREDICTS), cell_cost(&bundle->total, METRIC_CYCLES),
            cell_text(shown)});
    free(brief);
    free(shown);
}

typedef ARRAY(struct strand) strand_list;

static strand_list follow(const struct tree_view *view, const struct strand *strands, size_t count,
                          bool down)
{
    strand_list next = {0};
    for (size_t i = 0; i < count; i++) {
        for (uint32_t id = down ? view->children.first[strands[i].node] : 0; id;
             id = view->children.next[id])
            *array_push(&next) = (struct strand){id, id};
        uint32_t parent = view->tree.items[strands[i].node].parent;
        if (!down && parent != 0)
            *array_push(&next) = (struct strand){parent, strands[i].origin};
    }
    return next;
}

/* Frees the strands. */
static void add_rows(const struct tree_view *view, strand_list strands, int depth, bool down)
{
    qsort_r(array_extend(&strands, 0), strands.count, sizeof *strands.items, by_routine,
            (void *)&view->tree);
    ARRAY(struct bundle) bundles = {0};
    for (size_t i = 0; i < strands.count;) {
        struct bundle bundle = {i, .routine = view->tree.items[strands.items[i].node].routine};
        for (;
             i < strands.count && view->tree.items[strands.items[i].node].routine == bundle.routine;
             i++) {
            const struct call_node *origin = &view->tree.items[strands.items[i].origin];
            bundle.count++;
            bundle.calls += origin->calls;
            costs_add(&bundle.own, &origin->own);
            costs_add(&bundle.total, down ? &view->totals[strands.items[i].node] : &origin->own);
        }
        if (bundle.total.of[view->metric] >= view->least &&
            bundle.total.of[METRIC_INSTRUCTIONS] + (double)bundle.calls > 0)
            *array_push(&bundles) = bundle;
    }
    qsort_r(array_extend(&bundles, 0), bundles.count, sizeof *bundles.items, by_total,
            (void *)&view->metric);
    for (size_t i = 0; i < bundles.count; i++) {
        add_row(view, &bundles.items[i], depth, down);
        if (depth < DEEPEST_SHOWN)
            add_rows(
                view,
                follow(view, &strands.items[bundles.items[i].first], bundles.items[i].count, down),
                depth + 1, down);
    }
    free(bundles.items);
    free(strands.items);
}

/* From the top, the outermost selected calls; from the bottom, every selected one. */
static strand_list first_strands(const struct tree_view *view, bool down)
{
    strand_list strands = {0};
    bool *is_under = allocate(view->tree.count, sizeof *is_under);
    bool *selected = allocate(view->profile->graph.routines.count, sizeof *selected);
    for (uint32_t id = 0; id < view->profile->graph.routines.count; id++)
        selected[id] = routine_is_selected(view->profile, id);
    for (uint32_t id = 1; id < view->tree.count; id++) {
        const struct call_node *node = &view->tree.items[id];
        bool is_selected = node->routine != NO_ROUTINE && selected[node->routine];
        is_under[id] = is_under[node->parent] || is_selected;
        if (is_selected && !(down && is_under[node->parent]))
            *array_push(&strands) = (struct strand){id, id};
    }
    free(is_under);
    free(selected);
    return strands;
}

void tabulate_call_tree(const struct cost_profile *profile,
                        const struct function_view_options *options, struct table *table)
{
    static const struct column columns[] = {{"depth", COLUMN_FOR_PROGRAMS, NULL},
                                            {"module", COLUMN_FOR_PROGRAMS, NULL},
                                            {"function", COLUMN_FOR_PROGRAMS, NULL},
                                            {"time", COLUMN_FOR_PEOPLE, NULL},
                                            {"own", COLUMN_FOR_PEOPLE, NULL},
                                            {"calls", 0, NULL},
                                            {"instructions", COLUMN_FOR_PROGRAMS, NULL},
                                            {"mispredicts", COLUMN_FOR_PROGRAMS, NULL},
                                            {"cycles", COLUMN_FOR_PROGRAMS, NULL},
                                            {"total_instructions", 0, "instructions"},
                                            {"total_mispredicts", 0, "misses"},
                                            {"total_cycles", COLUMN_FOR_PROGRAMS, NULL},
                                            {"function", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL}};
    struct tree_view view = {profile, options->metric, .table = table,
                             .tree = merge_call_sites(&profile->graph.tree)};
    view.totals = subtree_costs(&view.tree);
    view.children = list_children(&view.tree);
    view.least = options->least_share * view.totals[0].of[options->metric];
    table_columns(table, columns, COUNT_OF(columns));
    bool down = options->view == VIEW_TOP_DOWN;
    add_rows(&view, first_strands(&view, down), 0, down);
    free(view.tree.items);
    free(view.totals);
    children_free(&view.children);
}
