#include "analysis/diff/diff.h"

#include "analysis/causes/copies.h"
#include "base/text.h"
#include "symbols/site_cells.h"

#include <stdio.h>
#include <string.h>

static void add_source_branch(struct diff_side *side, const struct copies *copies,
                              uint32_t original)
{
    const struct bough_counts *counts = side->simulation.counts;
    struct compared_branch branch = {.site = NO_SITE, .partner = UNMATCHED};
    for (uint32_t site = original; site != NO_SITE; site = copies->sites[site].next) {
        if (!subject_selects(side->match.subject, site))
            continue;
        branch.executed += counts[site].executed;
        branch.mispredicts += side->simulation.mispredicts[site];
        if (branch.site == NO_SITE || counts[site].executed > counts[branch.site].executed)
            branch.site = site;
        const struct phase_totals *phases = sampler_totals(&side->sampler, site, 0);
        side->eligible += phases != NULL;
        side->phased += phases && phases->changes > 0;
    }
    side->mispredicts += branch.mispredicts;
    if (branch.site != NO_SITE)
        *array_push(&side->match.branches) = branch;
}

static bool measure(struct diff_side *side, struct subject *subject, struct miss_model *model,
                    uint32_t granularity, struct bough_error *error)
{
    side->match.subject = subject;
    sampler_init(&side->sampler, &(struct granularities){{granularity}, 1});
    struct simulation_options options = {.exact = true, .sampler = &side->sampler};
    if (!simulate(&side->simulation, subject, model, &options, error))
        return false;
    struct copies copies = find_copies(subject, side->simulation.counts);
    for (uint32_t site = 0; site < side->simulation.site_count; site++)
        if (copies.sites[site].original == site &&
            simulation_scores(&side->simulation, subject, model, site))
            add_source_branch(side, &copies, site);
    free(copies.sites);
    return true;
}

static uint64_t executions(const struct diff_row *row)
{
    return (row->before ? row->before->executed : 0) + (row->after ? row->after->executed : 0);
}

static int by_change(const void *left, const void *right, void *context)
{
    const struct diff *diff = context;
    const struct diff_row *a = left, *b = right;
    if (llabs(a->change) != llabs(b->change))
        return llabs(a->change) > llabs(b->change) ? -1 : 1;
    if (executions(a) != executions(b))
        return executions(a) > executions(b) ? -1 : 1;
    if (a->after && b->after)
        return subject_compare_sites(diff->after.match.subject, a->after->site, b->after->site);
    if (a->after || b->after)
        return a->after ? -1 : 1;
    return subject_compare_sites(diff->before.match.subject, a->before->site, b->before->site);
}

static void add_row(struct diff *diff, const struct compared_branch *before,
                    const struct compared_branch *after)
{
    int64_t change =
        (int64_t)((after ? after->mispredicts : 0) - (before ? before->mispredicts : 0));
    *array_push(&diff->rows) = (struct diff_row){before, after, change};
}

bool compare_runs(struct diff *diff, struct subject *before, struct subject *after,
                  struct miss_model *model, uint32_t granularity, struct bough_error *error)
{
    *diff = (struct diff){0};
    if (!measure(&diff->before, before, model, granularity, error) ||
        !measure(&diff->after, after, model, granularity, error))
        return false;
    struct match_side *earlier = &diff->before.match, *later = &diff->after.match;
    match_branches(earlier, later);
    for (size_t i = 0; i < earlier->branches.count; i++) {
        uint32_t partner = earlier->branches.items[i].partner;
        add_row(diff, &earlier->branches.items[i],
                partner == UNMATCHED ? NULL : &later->branches.items[partner]);
    }
    for (size_t i = 0; i < later->branches.count; i++)
        if (later->branches.items[i].partner == UNMATCHED)
            add_row(diff, NULL, &later->branches.items[i]);
    if (diff->rows.items)
        qsort_r(diff->rows.items, diff->rows.count, sizeof(struct diff_row), by_change, diff);
    return true;
}

static void free_side(struct diff_side *side)
{
    free(side->match.branches.items);
    simulation_free(&side->simulation);
    sampler_free(&side->sampler);
}

void diff_free(struct diff *diff)
{
    free_side(&diff->before);
    free_side(&diff->after);
    free(diff->rows.items);
}

bool diff_exceeds(const struct diff *diff, double percent)
{
    double before = (double)diff->before.mispredicts;
    return 100 * ((double)diff->after.mispredicts - before) > percent * before;
}

bool cpus_differ(const struct subject *before, const struct subject *after)
{
    const char *a = subject_note(before, "cpu"), *b = subject_note(after, "cpu");
    return a && b && strcmp(a, b) != 0;
}

static const char *c_library_build(const struct subject *subject)
{
    const struct bough_module *module;
    for (uint32_t i = 0; (module = bough_reader_module(subject->reader, i)); i++) {
        const char *name = base_name(module->path);
        if (strncmp(name, "libc.so", 7) == 0 || strncmp(name, "libc-2.", 7) == 0 ||
            strncmp(name, "ld-musl", 7) == 0)
            return module->build_id;
    }
    return NULL;
}

bool c_libraries_differ(const struct subject *before, const struct subject *after)
{
    const char *a = c_library_build(before), *b = c_library_build(after);
    return a && b && strcmp(a, b) != 0;
}

static void remark_on_change(struct table *table, const char *what, uint64_t before, uint64_t after)
{
    char percent[32] = "";
    if (before > 0)
        snprintf(percent, sizeof percent, " (%+.1f%%)", 100 * ((double)after / (double)before - 1));
    table_remark(table, "%-16s%s → %s%s", what, with_commas(before).text, with_commas(after).text,
                 percent);
}

static void summarise(const struct diff *diff, struct table *table)
{
    const struct diff_side *before = &diff->before, *after = &diff->after;
    uint64_t old_instructions = subject_instructions(before->match.subject);
    uint64_t new_instructions = subject_instructions(after->match.subject);
    if (table->for_people) {
        remark_on_change(table, "mispredictions", before->mispredicts, after->mispredicts);
        if (old_instructions && new_instructions)
            remark_on_change(table, "instructions", old_instructions, new_instructions);
        table_remark(table, "%-16s%s of %s → %s of %s, at granularity %u", "phased branches",
                     with_commas(before->phased).text, with_commas(before->eligible).text,
                     with_commas(after->phased).text, with_commas(after->eligible).text,
                     before->sampler.granularities.sizes[0]);
        return;
    }
    table_summary(table, "old_mispredicts", cell_count(before->mispredicts));
    table_summary(table, "new_mispredicts", cell_count(after->mispredicts));
    table_summary(table, "change_share",
                  cell_share((double)after->mispredicts - (double)before->mispredicts,
                             (double)before->mispredicts));
    table_summary(table, "old_instructions", cell_nonzero(old_instructions));
    table_summary(table, "new_instructions", cell_nonzero(new_instructions));
    table_summary(table, "granularity", cell_count(before->sampler.granularities.sizes[0]));
    table_summary(table, "old_phased_share", cell_share(before->phased, before->eligible));
    table_summary(table, "new_phased_share", cell_share(after->phased, after->eligible));
}

static const struct column columns[] = {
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
};

struct figures {
    uint64_t mispredicts, executed, phases;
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
    struct bough_counts counts = side->simulation.counts[branch->site];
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

static void tabulate_row(const struct diff *diff, const struct diff_row *row, struct table *table)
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
    const char *status = !row->before ? "added" : !row->after ? "removed" : "matched";
    table_row(table, (struct cell[]){
                         SITE_CELLS(site), cell_change(row->change), cell_count(before.mispredicts),
                         cell_count(after.mispredicts), cell_nonzero(before.phases),
                         cell_nonzero(after.phases), cell_count(before.executed),
                         cell_count(after.executed), before.taken_share, after.taken_share,
                         cell_nonzero(old_frame ? old_frame->line : 0), cell_text(status),
                         cell_text(taken), cell_text(phases), PLACE_CELLS(site)});
    site_cells_free(&site);
    free(taken);
    free(phases);
}

void tabulate_diff(const struct diff *diff, struct table *table)
{
    summarise(diff, table);
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < diff->rows.count; i++)
        if (!table_omits_row(table))
            tabulate_row(diff, &diff->rows.items[i], table);
}
