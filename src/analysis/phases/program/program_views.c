#include "analysis/phases/program/program_views.h"

#include "base/text.h"
#include "symbols/site_cells.h"

#include <math.h>

enum { TIMELINE_WIDTH = 72, NAMED_FUNCTIONS = 3, NAMED_BRANCHES = 3 };

static const struct interval *interval_at(const struct program_phases *phases, size_t index)
{
    return &phases->activity.intervals.list.items[index];
}

static void draw_timeline(const struct program_phases *phases, struct table *table)
{
    size_t count = phases->activity.intervals.list.count, width = MIN(count, TIMELINE_WIDTH);
    double step = (double)count / (double)width;
    char letters[TIMELINE_WIDTH + 1] = "";
    for (size_t column = 0; column < width; column++) {
        size_t votes[MOST_CLUSTERS] = {0};
        uint32_t best = 0;
        for (size_t i = (size_t)((double)column * step);
             (double)i < (double)(column + 1) * step && i < count; i++)
            if (++votes[phases->clustering.labels[i]] > votes[best])
                best = phases->clustering.labels[i];
        letters[column] = phase_letter(best);
    }
    table_remark(table, "%s", letters);
}

static void summarise(const struct program_phases *phases, struct table *table)
{
    const struct intervals *intervals = &phases->activity.intervals;
    uint64_t near = 0, near_flips = 0, flips = phases->activity.flips.count;
    for (size_t i = 0; i < intervals->list.count; i++) {
        near += phases->nearest_border[i] != NO_BORDER;
        near_flips += phases->nearest_border[i] != NO_BORDER ? phases->flips[i] : 0;
    }
    const struct {
        const char *key;
        struct cell value;
    } facts[] = {
        {"intervals", cell_count(intervals->list.count)},
        {"interval_length", cell_count(intervals->length)},
        {"unit", cell_text(intervals->in_instructions ? "instructions" : "branches")},
        {"clusters", cell_count(phases->clustering.clusters.count)},
        {"branch_changes", cell_count(flips)},
        {"changes_at_borders_share", cell_share(near_flips, flips)},
        {"intervals_at_borders_share", cell_share(near, intervals->list.count)},
    };
    for (size_t i = 0; i < COUNT_OF(facts) && !table->for_people; i++)
        table_summary(table, facts[i].key, facts[i].value);
    table_remark(table, "%zu phase%s in %s intervals of %s %s.", phases->clustering.clusters.count,
                 phases->clustering.clusters.count == 1 ? "" : "s",
                 with_commas(intervals->list.count).text, with_commas(intervals->length).text,
                 intervals->in_instructions ? "instructions" : "conditional branches");
    if (flips > 0 && near > 0)
        table_remark(table,
                     "Branches change phase %s times: %.0f%% of those at a border of the program's "
                     "phases, where %.0f%% of the intervals lie.",
                     with_commas(flips).text, 100.0 * (double)near_flips / (double)flips,
                     100.0 * (double)near / (double)intervals->list.count);
}

/* Frees `list` and `item`. */
static char *join(char *list, char *item)
{
    char *longer = format_string("%s%s%s", list, *list ? ", " : "", item);
    free(list);
    free(item);
    return longer;
}

static char *name_functions(const struct program_phases *phases, uint32_t cluster)
{
    const struct activity *activity = &phases->activity;
    uint64_t *weights = allocate(interner_count(&activity->names), sizeof *weights);
    for (size_t i = 0; i < activity->intervals.list.count; i++) {
        const struct function_weight *kept = activity->by_interval.items[i].functions;
        for (size_t k = 0; k < KEPT_FUNCTIONS && phases->clustering.labels[i] == cluster; k++)
            weights[kept[k].name] += kept[k].weight;
    }
    struct function_weight best[KEPT_FUNCTIONS] = {0};
    for (uint32_t name = 0; name < interner_count(&activity->names); name++)
        if (interner_key_size(&activity->names, name) > 0)
            rank_function(best, (struct function_weight){name, weights[name]});
    free(weights);
    char *list = copy_string("");
    double length = (double)phases->clustering.clusters.items[cluster].length;
    for (size_t i = 0; i < NAMED_FUNCTIONS && (double)best[i].weight >= length / 100; i++)
        list = join(list, format_string("%s %.0f%%",
                                        (const char *)interner_key(&activity->names, best[i].name),
                                        100 * (double)best[i].weight / length));
    return list;
}

/* Those that change at a border of the phase, and mostly at borders. */
static char *name_flipping_branches(const struct program_phases *phases, uint32_t cluster)
{
    uint32_t site_count = subject_site_count(phases->subject);
    uint32_t *here = allocate(site_count, sizeof *here);
    for (size_t i = 0; i < phases->activity.flips.count; i++) {
        struct flip flip = phases->activity.flips.items[i];
        uint32_t border = phases->nearest_border[flip.interval];
        here[flip.site] +=
            border != NO_BORDER && (phases->clustering.labels[border] == cluster ||
                                    phases->clustering.labels[border - 1] == cluster);
    }
    struct function_weight best[KEPT_FUNCTIONS] = {0};
    for (uint32_t site = 0; site < site_count; site++)
        if (4 * phases->site_border_flips[site] >= 3 * phases->site_flips[site])
            rank_function(best, (struct function_weight){site, here[site]});
    free(here);
    char *list = copy_string("");
    for (size_t i = 0; i < NAMED_BRANCHES && best[i].weight > 0; i++) {
        struct site_cells site = site_cells_of(phases->subject->locator, best[i].name);
        list = join(list, copy_string(site.where));
        site_cells_free(&site);
    }
    return list;
}

static struct cell mpki_cell(const struct program_phases *phases, uint64_t misses, uint64_t length)
{
    return cell_number(
        phases->activity.intervals.in_instructions ? 1000 * (double)misses / (double)length : NAN);
}

void tabulate_phase_clusters(const struct program_phases *phases, struct table *table)
{
    static const struct column columns[] = {
        {"phase", 0, NULL},
        {"weight", 0, "of run"},
        {"mispredicts", 0, "misses"},
        {"mpki", 0, NULL},
        {"representative", 0, NULL},
        {"functions", COLUMN_ELASTIC, NULL},
        {"flips", COLUMN_BELOW, NULL},
    };
    table_columns(table, columns, COUNT_OF(columns));
    for (uint32_t id = 0; id < phases->clustering.clusters.count; id++) {
        const struct cluster *cluster = &phases->clustering.clusters.items[id];
        uint64_t misses = 0;
        for (size_t i = 0; i < phases->activity.intervals.list.count; i++)
            if (phases->clustering.labels[i] == id)
                misses += phases->activity.by_interval.items[i].mispredicts;
        char *functions = name_functions(phases, id),
             *branches = name_flipping_branches(phases, id);
        char *flips = *branches ? format_string("flipping at its borders: %s", branches) : NULL;
        table_row(table,
                  (struct cell[]){
                      cell_text((char[]){phase_letter(id), '\0'}),
                      cell_share(cluster_weight(cluster, &phases->activity.intervals), 1),
                      cell_count(misses), mpki_cell(phases, misses, cluster->length),
                      cell_count(cluster->representative), cell_text(functions), cell_text(flips)});
        free(functions);
        free(branches);
        free(flips);
    }
}

static void tabulate_intervals(const struct program_phases *phases, struct table *table)
{
    static const struct column columns[] = {
        {"interval", 0, NULL},       {"cluster", 0, NULL},     {"representative", 0, NULL},
        {"weight", 0, NULL},         {"thread", 0, NULL},      {"start", 0, NULL},
        {"length", 0, NULL},         {"mispredicts", 0, NULL}, {"mpki", 0, NULL},
        {"branch_changes", 0, NULL}, {"function", 0, NULL},
    };
    const struct activity *activity = &phases->activity;
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < activity->intervals.list.count; i++) {
        const struct interval *interval = interval_at(phases, i);
        const struct interval_activity *doings = &activity->by_interval.items[i];
        uint32_t label = phases->clustering.labels[i];
        const struct cluster *cluster = &phases->clustering.clusters.items[label];
        table_row(table,
                  (struct cell[]){
                      cell_count(i), cell_count(label), cell_flag(cluster->representative == i),
                      cell_share(cluster_weight(cluster, &activity->intervals), 1),
                      cell_count(interval->thread), cell_count(interval->start),
                      cell_count(interval->length), cell_count(doings->mispredicts),
                      mpki_cell(phases, doings->mispredicts, interval->length),
                      cell_count(phases->flips[i]),
                      cell_text(interner_key(&activity->names, doings->functions[0].name))});
    }
}

void tabulate_program_phases(const struct program_phases *phases, struct table *table)
{
    summarise(phases, table);
    if (table->for_people) {
        draw_timeline(phases, table);
        tabulate_phase_clusters(phases, table);
    } else {
        tabulate_intervals(phases, table);
    }
}
