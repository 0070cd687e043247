#include "analysis/diff/views.h"

#include "analysis/branches.h"
#include "analysis/profile/views.h"
#include "base/text.h"
#include "symbols/names.h"
#include "symbols/site_cells.h"

#include <inttypes.h>

static void remark_on_change(const struct diff *diff, const char *what, enum metric metric,
                             struct table *table)
{
    uint64_t before = side_total(&diff->before, metric), after = side_total(&diff->after, metric);
    char percent[32] = "";
    if (before > 0)
        snprintf(percent, sizeof percent, " (%+.1f%%)", 100 * ((double)after / (double)before - 1));
    table_remark(table, "%-18s%s → %s%s", what, with_commas(before).text, with_commas(after).text,
                 percent);
}

char *describe_change(const struct compared_place *place)
{
    struct draft draft;
    FILE *text = draft_begin(&draft);
    struct costs sizes = {0};
    for (int part = FIRST_CYCLE_PART; part < FIRST_CYCLE_PART + CYCLE_PARTS; part++)
        sizes.of[part] = fabs(change_in(place, part));
    double least = fmax(sizes.of[chief_cycle_part(&sizes)] / 5, 1);
    for (enum metric part; sizes.of[part = chief_cycle_part(&sizes)] >= least; sizes.of[part] = 0)
        fprintf(text, "%s%s %c%s", ftell(text) ? ", " : "", cycle_part_name(part),
                change_in(place, part) < 0 ? '-' : '+', with_commas(cost_of(&sizes, part)).text);
    if (place->indirect_jumps[OLD] != place->indirect_jumps[NEW] && place->is_in[OLD] &&
        place->is_in[NEW])
        fprintf(text, "; indirect jumps %u → %u", place->indirect_jumps[OLD],
                place->indirect_jumps[NEW]);
    return draft_finish(&draft);
}

static bool knows(const struct diff *diff, enum metric metric)
{
    const struct subject *before = diff->before.match.subject, *after = diff->after.match.subject;
    if (metric >= METRIC_L1D_MISSES)
        return subject_has_caches(before) && subject_has_caches(after);
    return metric == METRIC_MISPREDICTS ||
           (subject_instructions(before) && subject_instructions(after));
}

static void summarise_for_people(const struct diff *diff, struct table *table)
{
    const struct diff_side *before = &diff->before, *after = &diff->after;
    remark_on_change(diff, "mispredictions", METRIC_MISPREDICTS, table);
    if (knows(diff, METRIC_INSTRUCTIONS)) {
        remark_on_change(diff, "instructions", METRIC_INSTRUCTIONS, table);
        remark_on_change(diff, "cycles, modelled", METRIC_CYCLES, table);
        char *why = describe_change(
            &(struct compared_place){.costs = {before->profile.total, after->profile.total}});
        if (*why)
            table_remark(table, "%-18s%s", "of which", why);
        free(why);
    }
    if (knows(diff, METRIC_L1D_MISSES)) {
        remark_on_change(diff, "L1 data misses", METRIC_L1D_MISSES, table);
        remark_on_change(diff, "LL misses", METRIC_LL_MISSES, table);
    }
    table_remark(table, "%-18s%s of %s → %s of %s, at granularity %u", "phased branches",
                 with_commas(before->phased).text, with_commas(before->eligible).text,
                 with_commas(after->phased).text, with_commas(after->eligible).text,
                 before->sampler.granularities.sizes[0]);
}

void summarise_diff(const struct diff *diff, struct table *table)
{
    const struct diff_side *before = &diff->before, *after = &diff->after;
    if (table->for_people) {
        summarise_for_people(diff, table);
        return;
    }
    table_summary(table, "old_mispredicts", cell_count(before->mispredicts));
    table_summary(table, "new_mispredicts", cell_count(after->mispredicts));
    table_summary(table, "change_share",
                  cell_share((double)after->mispredicts - (double)before->mispredicts,
                             (double)before->mispredicts));
    table_summary(table, "old_instructions", cell_nonzero(side_total(before, METRIC_INSTRUCTIONS)));
    table_summary(table, "new_instructions", cell_nonzero(side_total(after, METRIC_INSTRUCTIONS)));
    table_summary(table, "granularity", cell_count(before->sampler.granularities.sizes[0]));
    table_summary(table, "old_phased_share", cell_share(before->phased, before->eligible));
    table_summary(table, "new_phased_share", cell_share(after->phased, after->eligible));
    for (int metric = METRIC_CYCLES; metric <= METRIC_LL_MISSES; metric++) {
        for (int side = OLD; side < SIDES && metric_name(metric) &&
                             (metric == METRIC_CYCLES || knows(diff, metric));
             side++) {
            char *key = format_string("%s_%s", side == OLD ? "old" : "new", metric_name(metric));
            table_summary(table, key,
                          knows(diff, metric)
                              ? cell_count(side_total(side == OLD ? before : after, metric))
                              : cell_none());
            free(key);
        }
    }
}

static const struct column branch_columns[] = {
    SITE_COLUMNS,
    {"change", COLUMN_FOR_PEOPLE, NULL},
    {"old_mispredicts", 0, "old misses"},
    {"new_mispredicts", 0, "new misses"},
    {"old_phases", COLUMN_FOR_PROGRAMS, NULL},
    {"new_phases", COLUMN_FOR_PROGRAMS, NULL},
    {"old_executed", COLUMN_FOR_PROGRAMS, NULL},
    {"new_executed", COLUMN_FOR_PROGRAMS, NULL},
    {"old_taken_share", COLUMN_FOR_PROGRAMS, NULL},
    {"new_taken_share", COLUMN_FOR_PROGRAMS, NULL},
    {"old_line", COLUMN_FOR_PROGRAMS, NULL},
    {"status", COLUMN_FOR_PROGRAMS, NULL},
    {"taken", COLUMN_FOR_PEOPLE, NULL},
    {"phases", COLUMN_FOR_PEOPLE, NULL},
    PLACE_COLUMNS,
    {"kind", COLUMN_FOR_PROGRAMS, NULL},
    {"old_targets", COLUMN_FOR_PROGRAMS, NULL},
    {"new_targets", COLUMN_FOR_PROGRAMS, NULL},
    {"indirect", COLUMN_FOR_PEOPLE, ""},
};

struct figures {
    uint64_t mispredicts, executed, phases, targets;
    struct cell taken_share;
    char taken_text[8], phases_text[24];
};

static struct figures figures_of(const struct diff_side *side, const struct compared_branch *branch)
{
    struct figures figures = {.taken_text = "-", .phases_text = "-"};
    if (!branch)
        return figures;
    figures.mispredicts = branch->mispredicts;
    figures.executed = branch->executed;
    figures.targets = side->targets[branch->site];
    struct bough_counts counts = side->match.subject->census.counts[branch->site];
    figures.taken_share = cell_share(counts.taken, counts.executed);
    snprintf(figures.taken_text, sizeof figures.taken_text, "%.0f%%",
             100 * figures.taken_share.number);
    const struct phase_totals *phases = sampler_totals(&side->sampler, branch->site, 0);
    if (phases) {
        figures.phases = 1 + phases->changes;
        snprintf(figures.phases_text, sizeof figures.phases_text, "%llu",
                 (unsigned long long)figures.phases);
    }
    return figures;
}

static void add_branch(const struct diff *diff, const struct diff_row *row, struct table *table)
{
    struct locator *old_locator = diff->before.match.subject->locator;
    struct figures before = figures_of(&diff->before, row->before);
    struct figures after = figures_of(&diff->after, row->after);
    const struct bough_frame *old_frame =
        row->before ? locator_position(old_locator, row->before->site).frame : NULL;
    const struct compared_branch *shown = row->after ? row->after : row->before;
    if (!shown)
        return;
    struct site_cells site =
        site_cells_of(row->after ? diff->after.match.subject->locator : old_locator, shown->site);
    char *taken = format_string("%s → %s", before.taken_text, after.taken_text);
    char *phases = format_string("%s → %s", before.phases_text, after.phases_text);
    const char *kind = site_kind_name(
        subject_site((row->after ? &diff->after : &diff->before)->match.subject, shown->site));
    char *indirect = before.targets || after.targets
                         ? format_string("%s, %" PRIu64 " → %" PRIu64 " targets", kind,
                                         before.targets, after.targets)
                         : NULL;
    const char *status = !row->before ? "added" : !row->after ? "removed" : "matched";
    table_row(table,
              (struct cell[]){
                  SITE_CELLS(site), cell_change(row->change), cell_count(before.mispredicts),
                  cell_count(after.mispredicts), cell_nonzero(before.phases),
                  cell_nonzero(after.phases), cell_count(before.executed),
                  cell_count(after.executed), before.taken_share, after.taken_share,
                  cell_nonzero(old_frame ? old_frame->line : 0), cell_text(status),
                  cell_text(taken), cell_text(phases), PLACE_CELLS(site), cell_text(kind),
                  cell_nonzero(before.targets), cell_nonzero(after.targets), cell_text(indirect)});
    site_cells_free(&site);
    free(taken);
    free(phases);
    free(indirect);
}

// clang-format off
#define BOTH_COLUMNS(metric) {"old_" metric, COLUMN_FOR_PROGRAMS, NULL}, {"new_" metric, COLUMN_FOR_PROGRAMS, NULL}
#define BOTH_CELLS(place, metric) cell_cost(&(place)->costs[OLD], metric), cell_cost(&(place)->costs[NEW], metric)
// clang-format on

static struct cell cell_change_in(const struct compared_place *place, enum metric metric)
{
    return cell_change(
        (int64_t)(cost_of(&place->costs[NEW], metric) - cost_of(&place->costs[OLD], metric)));
}

static void add_place(const struct diff *diff, const struct compared_place *place,
                      struct table *table)
{
    uint32_t line = place->lines[place->is_in[NEW] ? NEW : OLD];
    char *name = short_name(place->function), *why = describe_change(place);
    char *where = line ? format_string("%s:%u", base_name(place->file), line) : NULL;
    const char *status = !place->is_in[OLD] ? "added" : !place->is_in[NEW] ? "removed" : "matched";
    table_row(table,
              (struct cell[]){
                  cell_text(place->module), cell_text(place->function), cell_text(place->file),
                  cell_nonzero(line), BOTH_CELLS(place, METRIC_INSTRUCTIONS),
                  BOTH_CELLS(place, METRIC_MISPREDICTS), BOTH_CELLS(place, METRIC_CYCLES),
                  BOTH_CELLS(place, METRIC_L1D_MISSES), BOTH_CELLS(place, METRIC_LL_MISSES),
                  cell_text(status), cell_change_in(place, METRIC_CYCLES),
                  cell_share(change_in(place, METRIC_CYCLES),
                             diff->before.profile.total.of[METRIC_CYCLES]),
                  cell_change_in(place, METRIC_INSTRUCTIONS),
                  cell_change_in(place, METRIC_MISPREDICTS), cell_text(where), cell_text(name),
                  cell_text(why)});
    free(name);
    free(why);
    free(where);
}

static void tabulate_places(const struct diff *diff, bool by_line, enum metric metric,
                            struct table *table)
{
    enum { FILE_COLUMN = 2 };
    static struct column columns[] = {{"module", COLUMN_FOR_PROGRAMS, NULL},
                                      {"function", COLUMN_FOR_PROGRAMS, NULL},
                                      {"file", 0, NULL},
                                      {"line", 0, NULL},
                                      BOTH_COLUMNS("instructions"),
                                      BOTH_COLUMNS("mispredicts"),
                                      BOTH_COLUMNS("cycles"),
                                      BOTH_COLUMNS("l1d_misses"),
                                      BOTH_COLUMNS("ll_misses"),
                                      {"status", COLUMN_FOR_PROGRAMS, NULL},
                                      {"cycles", COLUMN_FOR_PEOPLE, NULL},
                                      {"of old total", COLUMN_FOR_PEOPLE, NULL},
                                      {"instructions", COLUMN_FOR_PEOPLE, NULL},
                                      {"misses", COLUMN_FOR_PEOPLE, NULL},
                                      {"where", COLUMN_FOR_PEOPLE, NULL},
                                      {"function", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL},
                                      {"why", COLUMN_ELASTIC, NULL}};
    columns[FILE_COLUMN].flags = columns[FILE_COLUMN + 1].flags =
        by_line ? COLUMN_FOR_PROGRAMS : COLUMN_ABSENT;
    use_cost_columns(&diff->after.profile, columns, COUNT_OF(columns), table);
    place_list places = diff_places(diff, by_line, metric);
    /* People are spared what hardly moved. */
    double least = table->for_people && table->limit
                       ? fmax(diff->before.profile.total.of[metric] / 2000, 0.5)
                       : 0;
    for (size_t i = 0; i < places.count && fabs(change_in(&places.items[i], metric)) >= least; i++)
        if (!table_omits_row(table))
            add_place(diff, &places.items[i], table);
    free(places.items);
}

void tabulate_diff_rows(const struct diff *diff, enum diff_rows rows, enum metric metric,
                        struct table *table)
{
    if (rows == DIFF_BY_BRANCH) {
        table_columns(table, branch_columns, COUNT_OF(branch_columns));
        for (size_t i = 0; i < diff->rows.count; i++)
            if (!table_omits_row(table))
                add_branch(diff, &diff->rows.items[i], table);
    } else {
        tabulate_places(diff, rows == DIFF_BY_LINE, metric, table);
    }
    table_end_group(table);
}

static const enum metric part_metrics[] = {METRIC_INSTRUCTIONS, METRIC_MISPREDICTS, METRIC_CYCLES};

static void summarise_parts(const struct compared_part *parts, size_t count, struct table *table)
{
    for (size_t k = 0; k < SIDES * COUNT_OF(part_metrics); k++) {
        enum metric metric = part_metrics[k / SIDES];
        uint64_t total = 0;
        for (size_t i = 0; i < count; i++)
            total +=
                parts[i].known[OLD] && parts[i].known[NEW] ? parts[i].totals[k % SIDES][metric] : 0;
        char *key = format_string("%s_%s", k % SIDES == OLD ? "old" : "new", metric_name(metric));
        table_summary_as(table, (struct column){.name = key, .flags = COLUMN_FOR_PROGRAMS},
                         cell_count(total));
        free(key);
    }
}

void tabulate_part_diff(const struct compared_part *parts, size_t count, struct table *table)
{
    static const struct column columns[] = {
        {.name = "part"},
        {.name = "old_instructions", .flags = COLUMN_FOR_PROGRAMS},
        {.name = "new_instructions", .heading = "instructions"},
        {.name = "instructions_change_share", .heading = "change"},
        {.name = "old_mispredicts", .flags = COLUMN_FOR_PROGRAMS},
        {.name = "new_mispredicts", .heading = "misses"},
        {.name = "mispredicts_change_share", .heading = "change"},
        {.name = "old_cycles", .flags = COLUMN_FOR_PROGRAMS},
        {.name = "new_cycles", .heading = "cycles"},
        {.name = "cycles_change_share", .heading = "change"},
        {.name = "status"},
    };
    summarise_parts(parts, count, table);
    table_columns(table, columns, COUNT_OF(columns));
    for (const struct compared_part *part = parts; part < parts + count; part++) {
        struct cell cells[COUNT_OF(columns)] = {cell_text(part->name)}, *next = cells + 1;
        bool is_shared = part->known[OLD] && part->known[NEW];
        for (size_t k = 0; k < COUNT_OF(part_metrics); k++) {
            uint64_t old = part->totals[OLD][part_metrics[k]],
                     new = part->totals[NEW][part_metrics[k]];
            *next++ = is_shared ? cell_count(old) : cell_none();
            *next++ = is_shared ? cell_count(new) : cell_none();
            *next++ = cell_share((double)new - (double)old, (double)old);
        }
        *next = cell_text(!part->known[NEW]   ? "removed"
                          : !part->known[OLD] ? "added"
                          : part->fails_gate  ? "failed"
                                              : "");
        table_row(table, cells);
    }
}
