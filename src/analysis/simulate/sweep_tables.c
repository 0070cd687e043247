/* A finished sweep as rows: by trace, by interval, by predictor, or by place in the program. */
#include "analysis/simulate/sweep.h"
#include "base/interner.h"
#include "symbols/site_cells.h"

#include <math.h>
#include <string.h>

static double mpki(uint64_t misses, uint64_t instructions)
{
    return instructions ? 1000.0 * (double)misses / (double)instructions : NAN;
}

static struct cell storage_cell(const struct design *design)
{
    return design_states_storage(design) ? cell_count(design_storage_bits(design)) : cell_none();
}

/* People need no reminder of the usual case. */
static struct cell scope_cell(const struct table *table, const struct design *design)
{
    static const char *const names[] = {[SCORES_DIRECTIONS] = "directions",
                                        [SCORES_TAKEN] = "targets",
                                        [SCORES_RETURNS] = "return-targets",
                                        [SCORES_INDIRECT] = "indirect-targets",
                                        [SCORES_ALL] = "all"};
    enum scope scope = design_scope(design);
    return cell_text(table->for_people && scope == SCORES_DIRECTIONS ? NULL : names[scope]);
}

// clang-format off
#define SCORE_COLUMNS                                                                              \
    {"storage_bits", 0, "bits"}, {"branches", 0, NULL}, {"mispredicts", 0, NULL},                  \
    {"rate", 0, NULL}, {"mpki", 0, NULL}, {"instructions", COLUMN_FOR_PROGRAMS, NULL},             \
    {"predicts", 0, NULL}
#define SCORE_CELLS(table, design, period, misses)                                                 \
    storage_cell(design), cell_count((period)->branches[design_scope(design)]),                    \
    cell_count(misses), cell_share(misses, (period)->branches[design_scope(design)]),              \
    cell_number(mpki(misses, (period)->instructions)), cell_nonzero((period)->instructions),       \
    scope_cell(table, design)
// clang-format on

/* Each of these gives the rows of one design on one trace. */
typedef void row_maker(struct sweep *sweep, struct job *job, size_t index, struct table *table);

static void total_row(struct sweep *sweep, struct job *job, size_t index, struct table *table)
{
    const struct scoring *scoring = &job->scoring;
    const struct design *design = scoring->designs[index];
    struct cell cells[] = {
        cell_text(job->path), cell_text(design_name(design)),
        SCORE_CELLS(table, design, &scoring->total, scoring->misses[index].total),
        cell_share(scoring->simulated_share, 1)};
    table_add_row(table, cells, COUNT_OF(cells) - !sweep->by_representatives);
}

static void interval_rows(struct sweep *sweep, struct job *job, size_t index, struct table *table)
{
    (void)sweep;
    const struct scoring *scoring = &job->scoring;
    const struct design *design = scoring->designs[index];
    for (size_t i = 0; i < scoring->periods.count; i++) {
        const struct period *period = &scoring->periods.items[i];
        table_row(table, (struct cell[]){cell_text(job->path), cell_text(design_name(design)),
                                         cell_count(period->thread), cell_count(period->start),
                                         SCORE_CELLS(table, design, period,
                                                     scoring->misses[index].by_period.items[i])});
    }
    table_end_group(table);
}

/* A branch, a line or a function. A branch of unknown line or function is a place by itself. */
struct place {
    uint32_t site; /* The first, by address. */
    bool is_branch;
    uint64_t executed, mispredicts;
};

typedef ARRAY(struct place) place_list;

static char *place_key(struct subject *subject, enum breakdown breakdown, uint32_t site)
{
    const char *module = locator_address(subject->locator, site).module;
    if (breakdown == BY_FUNCTION) {
        const char *symbol = locator_symbol(subject->locator, site);
        return *symbol ? format_string("%s/%s", module, symbol) : NULL;
    }
    const struct bough_frame *frame =
        breakdown == BY_LINE ? locator_position(subject->locator, site).frame : NULL;
    return frame && frame->line ? format_string("%s/%u/%s", module, frame->line, frame->file)
                                : NULL;
}

static place_list gather_places(struct job *job, size_t index, enum breakdown breakdown)
{
    const count_list *misses = &job->scoring.misses[index].by_site;
    enum scope scope = design_scope(job->scoring.designs[index]);
    struct interner keys = {0};
    place_list places = {0};
    for (uint32_t site = 0; site < misses->count; site++) {
        uint64_t executed = scoring_executions(&job->scoring, &job->subject, scope, site);
        if (executed == 0 || !subject_selects(&job->subject, site))
            continue;
        char *shared_key = place_key(&job->subject, breakdown, site);
        char *key = shared_key ? shared_key : format_string("%u", site);
        uint32_t id = intern(&keys, key, strlen(key), NULL);
        struct place *place = &array_extend(&places, id + 1)[id];
        if (place->executed == 0 || subject_compare_sites(&job->subject, site, place->site) < 0)
            place->site = site;
        place->is_branch = !shared_key;
        place->executed += executed;
        place->mispredicts += misses->items[site];
        free(key);
    }
    interner_free(&keys);
    return places;
}

static int by_mispredicts(const void *left, const void *right, void *subject)
{
    const struct place *a = left, *b = right;
    if (a->mispredicts != b->mispredicts)
        return a->mispredicts > b->mispredicts ? -1 : 1;
    return subject_compare_sites(subject, a->site, b->site);
}

static void place_rows(struct sweep *sweep, struct job *job, size_t index, struct table *table)
{
    enum { ADDRESS_CELL = 2 };
    const struct design *design = job->scoring.designs[index];
    place_list places = gather_places(job, index, sweep->breakdown);
    if (places.items)
        qsort_r(places.items, places.count, sizeof *places.items, by_mispredicts, &job->subject);
    for (size_t i = 0; i < places.count; i++) {
        const struct place *place = &places.items[i];
        if (table_omits_row(table))
            continue;
        struct site_cells owned = site_cells_of(job->subject.locator, place->site), site = owned;
        if (!place->is_branch)
            site.inlined_at = NULL;
        if (!place->is_branch && sweep->breakdown == BY_FUNCTION) {
            site.where = (char *)site.module;
            site.file = NULL;
            site.line = 0;
        }
        struct cell cells[] = {
            cell_text(table->for_people && sweep->designs.count == 1 ? NULL : design_name(design)),
            SITE_CELLS(site),
            cell_count(place->executed),
            cell_count(place->mispredicts),
            cell_share(place->mispredicts, place->executed),
            cell_number(mpki(place->mispredicts, job->scoring.total.instructions)),
            PLACE_CELLS(site),
            cell_text(table->for_people && sweep->path_count == 1 ? NULL : job->path)};
        if (!place->is_branch)
            cells[ADDRESS_CELL] = cell_none();
        table_row(table, cells);
        site_cells_free(&owned);
    }
    table_end_group(table);
    free(places.items);
}

/* A design's results over all traces. One unknown MPKI makes the mean unknown. */
struct mean {
    uint64_t traces, branches, mispredicts;
    double mpki_sum;
};

static struct mean *find_means(const struct sweep *sweep)
{
    struct mean *means = allocate(sweep->designs.count, sizeof *means);
    for (size_t i = 0; i < sweep->jobs.count; i++) {
        const struct scoring *scoring = &sweep->jobs.items[i].scoring;
        for (size_t k = 0; k < scoring->design_count; k++) {
            struct mean *mean = &means[sweep->jobs.items[i].first_design + k];
            mean->traces++;
            mean->branches += scoring->total.branches[design_scope(scoring->designs[k])];
            mean->mispredicts += scoring->misses[k].total;
            mean->mpki_sum += mpki(scoring->misses[k].total, scoring->total.instructions);
        }
    }
    return means;
}

static void tabulate_means(const struct sweep *sweep, const struct mean *means, struct table *table)
{
    static const struct column columns[] = {
        {"predictor", 0, NULL},        {"storage_bits", 0, "bits"}, {"traces", 0, NULL},
        {"branches", 0, NULL},         {"mispredicts", 0, NULL},    {"rate", 0, NULL},
        {"mean_mpki", 0, "mean mpki"}, {"predicts", 0, NULL}};
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < sweep->designs.count; i++) {
        const struct design *design = sweep->designs.items[i];
        const struct mean *mean = &means[i];
        table_row(table, (struct cell[]){cell_text(design_name(design)), storage_cell(design),
                                         cell_count(mean->traces), cell_count(mean->branches),
                                         cell_count(mean->mispredicts),
                                         cell_share(mean->mispredicts, mean->branches),
                                         cell_number(mean->mpki_sum / (double)mean->traces),
                                         scope_cell(table, design)});
    }
}

static void tabulate_pairs(struct sweep *sweep, struct table *table)
{
    static const struct column total_columns[] = {{"trace", COLUMN_ELASTIC, NULL},
                                                  {"predictor", 0, NULL},
                                                  SCORE_COLUMNS,
                                                  {"simulated_share", 0, "simulated"}};
    static const struct column interval_columns[] = {{"trace", COLUMN_ELASTIC, NULL},
                                                     {"predictor", 0, NULL},
                                                     {"thread", 0, NULL},
                                                     {"start", 0, NULL},
                                                     SCORE_COLUMNS};
    static const struct column place_columns[] = {
        {"predictor", 0, NULL}, SITE_COLUMNS,
        {"executed", 0, NULL},  {"mispredicts", 0, NULL},
        {"rate", 0, NULL},      {"mpki", 0, NULL},
        PLACE_COLUMNS,          {"trace", COLUMN_ELASTIC, NULL}};
    row_maker *make_rows = total_row;
    if (sweep->breakdown >= BY_BRANCH) {
        table_columns(table, place_columns, COUNT_OF(place_columns));
        make_rows = place_rows;
    } else if (sweep->window.interval && !sweep->by_representatives) {
        table_columns(table, interval_columns, COUNT_OF(interval_columns));
        make_rows = interval_rows;
    } else {
        table_columns(table, total_columns, COUNT_OF(total_columns) - !sweep->by_representatives);
    }
    for (size_t i = 0; i < sweep->jobs.count; i++)
        for (size_t k = 0; k < sweep->jobs.items[i].scoring.design_count; k++)
            make_rows(sweep, &sweep->jobs.items[i], k, table);
    if (make_rows == total_row)
        table_end_group(table);
}

void sweep_tabulate(struct sweep *sweep, struct table *table)
{
    struct mean *means = find_means(sweep);
    bool is_whole = sweep->shard_count == 1;
    double traces = (double)sweep->path_count;
    if (!table->for_people) {
        table_summary(table, "traces", cell_count(sweep->path_count));
        table_summary(table, "predictors", cell_count(sweep->designs.count));
    }
    for (size_t i = 0; is_whole && !table->for_people && i < sweep->designs.count; i++) {
        char *key = format_string("mean_mpki %s", design_name(sweep->designs.items[i]));
        table_summary(table, key, cell_number(means[i].mpki_sum / traces));
        free(key);
    }
    if (sweep->breakdown == BY_PREDICTOR) {
        tabulate_means(sweep, means, table);
    } else {
        tabulate_pairs(sweep, table);
        for (size_t i = 0; is_whole && sweep->path_count > 1 && i < sweep->designs.count; i++)
            if (!isnan(means[i].mpki_sum))
                table_remark(table, "Mean MPKI %.4f for %s", means[i].mpki_sum / traces,
                             design_name(sweep->designs.items[i]));
    }
    free(means);
}
