#include "analysis/correlation/correlation_view.h"

#include "base/text.h"
#include "graph/trees.h"
#include "symbols/names.h"
#include "symbols/site_cells.h"
#include "symbols/symbolizer.h"

#include <inttypes.h>

struct score {
    uint32_t decision, paths;
    uint32_t best; /* The node that saves most, or NO_NODE. */
    uint64_t executed, static_misses, correlated_misses;
};

struct scorer {
    const struct profile *profile;
    const struct correlation_view *view;
    struct history_trees trees;
    ARRAY(struct score) scores;
    ARRAY(uint32_t) paths; /* The kept nodes that change a prediction. */
};

static bool is_shown(const struct scorer *scorer, uint32_t id)
{
    const struct decision *decision = &scorer->profile->decisions.items[id];
    const struct filter *filter = &scorer->view->filter;
    return decision->kind == DECISION_BRANCH &&
           (!filter->modules.count || globs_match_name(&filter->modules, decision->module)) &&
           (!filter->functions.count || globs_match_symbol(&filter->functions, decision->symbol));
}

static void score_window(struct scorer *scorer, struct row row, uint64_t count)
{
    const struct profile_edge *outcome = window_outcome(scorer->profile, row);
    struct score *score = &scorer->scores.items[outcome->decision];
    score->executed += count;
    if (trees_predict(&scorer->trees, outcome->decision, (struct context){0}) != outcome->way)
        score->static_misses += count;
    if (trees_predict(&scorer->trees, outcome->decision,
                      (struct context){row.words, row.length - 1}) != outcome->way)
        score->correlated_misses += count;
}

static uint32_t decision_of(const struct history_trees *trees, uint32_t node)
{
    while (trees->nodes.items[node].parent != NO_NODE)
        node = trees->nodes.items[node].parent;
    return trees->nodes.items[node].edge;
}

static void score_branches(struct scorer *scorer)
{
    const struct profile *profile = scorer->profile;
    ARRAY(uint32_t) windows = {0};
    for (uint32_t id = 0; id < profile->counts.count; id++) {
        struct row row = profile_row(profile, id);
        if (row.kind != ROW_WINDOW || !is_shown(scorer, window_outcome(profile, row)->decision))
            continue;
        *array_push(&windows) = id;
        const struct profile_edge *outcome = window_outcome(profile, row);
        trees_add(&scorer->trees, outcome->decision, (struct context){row.words, row.length - 1},
                  (unsigned)outcome->way, profile->counts.items[id][TRAINING]);
    }
    trees_prune(&scorer->trees, scorer->view->least_gain);
    array_extend(&scorer->scores, 0);
    for (uint32_t id = 0; id < profile->decisions.count; id++)
        *array_push(&scorer->scores) = (struct score){id, .best = NO_NODE};
    for (size_t i = 0; i < windows.count; i++)
        score_window(scorer, profile_row(profile, windows.items[i]),
                     profile->counts.items[windows.items[i]][scorer->view->scored]);
    free(windows.items);
    array_extend(&scorer->paths, 0);
    for (uint32_t node = 0; node < scorer->trees.nodes.count; node++) {
        uint64_t saving = node_saving(&scorer->trees, node);
        if (!scorer->trees.nodes.items[node].is_kept || saving == 0)
            continue;
        *array_push(&scorer->paths) = node;
        struct score *score = &scorer->scores.items[decision_of(&scorer->trees, node)];
        if (score->paths++ == 0 || saving > node_saving(&scorer->trees, score->best))
            score->best = node;
    }
}

/* "a.c:3 T, a.c:7 N", oldest first. Free it. */
static char *describe_path(const struct scorer *scorer, uint32_t id)
{
    char *text = copy_string("");
    const struct history_node *nodes = scorer->trees.nodes.items;
    for (; nodes[id].parent != NO_NODE; id = nodes[id].parent) {
        const struct profile_edge *edge = profile_edge(scorer->profile, nodes[id].edge);
        const struct decision *from =
            nodes[id].edge == START_EDGE ? NULL : &scorer->profile->decisions.items[edge->decision];
        const char *comma = *text ? ", " : "";
        char *longer =
            !from ? format_string("%s%sentry", text, comma)
            : from->kind == DECISION_BRANCH
                ? format_string("%s%s%s %c", text, comma, from->where, "TN"[edge->way > 0])
                : format_string("%s%s%s way %#" PRIx64, text, comma, from->where, edge->way);
        free(text);
        text = longer;
    }
    return text;
}

/* Free its short_function. */
static struct site_cells cells_of(const struct scorer *scorer, uint32_t id)
{
    const struct decision *decision = &scorer->profile->decisions.items[id];
    return (struct site_cells){decision->module, decision->symbol,
                               decision->file,   decision->address,
                               decision->line,   .short_function = short_name(decision->symbol)};
}

static int by_saving(const void *left, const void *right)
{
    const struct score *a = left, *b = right;
    int64_t x = (int64_t)(a->static_misses - a->correlated_misses);
    int64_t y = (int64_t)(b->static_misses - b->correlated_misses);
    if (x != y)
        return x > y ? -1 : 1;
    if (a->static_misses != b->static_misses)
        return a->static_misses > b->static_misses ? -1 : 1;
    return (a->decision > b->decision) - (a->decision < b->decision);
}

static void tabulate_branches(struct scorer *scorer, struct table *table)
{
    static const struct column columns[] = {
        SITE_COLUMNS,
        {"executed", 0, NULL},
        {"static_mispredicts", 0, "static misses"},
        {"correlated_mispredicts", 0, "correlated"},
        {"paths", 0, NULL},
        {"where", COLUMN_FOR_PEOPLE, NULL},
        {"function", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL},
        {"best_path", COLUMN_BELOW, NULL},
    };
    table_columns(table, columns, COUNT_OF(columns));
    qsort(scorer->scores.items, scorer->scores.count, sizeof *scorer->scores.items, by_saving);
    for (size_t i = 0; i < scorer->scores.count; i++) {
        const struct score *score = &scorer->scores.items[i];
        if (score->executed == 0 || table_omits_row(table))
            continue;
        struct site_cells site = cells_of(scorer, score->decision);
        char *path = score->paths ? describe_path(scorer, score->best) : NULL;
        char *best =
            path ? format_string("%s after %s",
                                 scorer->trees.nodes.items[score->best].prediction ? "not taken"
                                                                                   : "taken",
                                 path)
                 : NULL;
        table_row(table, (struct cell[]){
                             SITE_CELLS(site), cell_count(score->executed),
                             cell_count(score->static_misses), cell_count(score->correlated_misses),
                             cell_count(score->paths),
                             cell_text(scorer->profile->decisions.items[score->decision].where),
                             cell_text(site.short_function), cell_text(best)});
        free(site.short_function);
        free(path);
        free(best);
    }
}

static int by_node_saving(const void *left, const void *right, void *trees)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    uint64_t x = node_saving(trees, a), y = node_saving(trees, b);
    return x != y ? (x < y) - (x > y) : (a > b) - (a < b);
}

static void tabulate_paths(struct scorer *scorer, struct table *table)
{
    static const struct column columns[] = {
        SITE_COLUMNS,
        {"saves", 0, NULL},
        {"taken", 0, NULL},
        {"not_taken", 0, "not taken"},
        {"where", COLUMN_FOR_PEOPLE, NULL},
        {"function", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL},
        {"path", COLUMN_BELOW, NULL},
    };
    table_columns(table, columns, COUNT_OF(columns));
    qsort_r(scorer->paths.items, scorer->paths.count, sizeof *scorer->paths.items, by_node_saving,
            &scorer->trees);
    for (size_t i = 0; i < scorer->paths.count; i++) {
        if (table_omits_row(table))
            continue;
        uint32_t node = scorer->paths.items[i], decision = decision_of(&scorer->trees, node);
        const uint64_t *counts = scorer->trees.nodes.items[node].counts;
        struct site_cells site = cells_of(scorer, decision);
        char *path = describe_path(scorer, node);
        table_row(table,
                  (struct cell[]){SITE_CELLS(site), cell_count(node_saving(&scorer->trees, node)),
                                  cell_count(counts[0]), cell_count(counts[1]),
                                  cell_text(scorer->profile->decisions.items[decision].where),
                                  cell_text(site.short_function), cell_text(path)});
        free(site.short_function);
        free(path);
    }
}

void tabulate_correlation(const struct profile *profile, const struct correlation_view *view,
                          struct table *table)
{
    struct scorer scorer = {profile, .view = view};
    score_branches(&scorer);
    struct score total = {0};
    for (size_t i = 0; i < scorer.scores.count; i++) {
        total.executed += scorer.scores.items[i].executed;
        total.static_misses += scorer.scores.items[i].static_misses;
        total.correlated_misses += scorer.scores.items[i].correlated_misses;
    }
    table_summary(table, "depth", cell_count(profile->depth));
    table_summary(table, "scored_on", cell_text(view->scored == TESTING ? "test" : "training"));
    table_summary(table, "executed", cell_count(total.executed));
    table_summary(table, "static_mispredicts", cell_count(total.static_misses));
    table_summary(table, "correlated_mispredicts", cell_count(total.correlated_misses));
    table_summary(table, "paths", cell_count(scorer.paths.count));
    (view->by_path ? tabulate_paths : tabulate_branches)(&scorer, table);
    trees_free(&scorer.trees);
    free(scorer.scores.items);
    free(scorer.paths.items);
}
