#include "analysis/phases/phases.h"

#include "analysis/phases/phase_lengths.h"
#include "analysis/phases/phase_listing.h"
#include "base/text.h"
#include "symbols/site_cells.h"

static const struct column branch_columns[] = {
    {"granularity", COLUMN_FOR_PROGRAMS, NULL},
    SITE_COLUMNS,
    {"executed", 0, NULL},
    {"samples", COLUMN_FOR_PROGRAMS, NULL},
    {"phases", 0, NULL},
    {"phases_by_chance", COLUMN_FOR_PROGRAMS, NULL},
    {"by chance", COLUMN_FOR_PEOPLE, NULL},
    {"phase_gain", 0, "gain"},
    {"taken", COLUMN_FOR_PROGRAMS, NULL},
    {"taken over time", COLUMN_FOR_PEOPLE, NULL},
    PLACE_COLUMNS,
    {"outside_longest_share", COLUMN_FOR_PROGRAMS, NULL},
};

static void add_branch(struct subject *subject, const struct sampler *sampler, uint32_t id,
                       size_t granularity, struct table *table)
{
    const struct sampled_site *sampled = &sampler->sites.items[id];
    const struct phase_totals *totals = sampler_totals(sampler, id, granularity);
    struct site_cells site = site_cells_of(subject->locator, id);
    struct sparkline sparkline = timeline_sparkline(&sampled->branch->timeline);
    double by_chance = 1 + totals->chance_changes;
    table_row(table,
              (struct cell[]){
                  cell_count(sampler->granularities.sizes[granularity]), SITE_CELLS(site),
                  cell_count(sampled->counts.executed), cell_count(totals->samples),
                  cell_count(1 + totals->changes), cell_number(by_chance),
                  cell_count((uint64_t)(by_chance + 0.5)), cell_count(totals->gain),
                  cell_count(sampled->counts.taken), cell_text(sparkline.text), PLACE_CELLS(site),
                  cell_share(totals->outside_longest,
                             totals->samples * sampler->granularities.sizes[granularity])});
    site_cells_free(&site);
}

static void tabulate_branches(struct subject *subject, const struct sampler *sampler,
                              struct table *table)
{
    table_columns(table, branch_columns, COUNT_OF(branch_columns));
    for (size_t i = 0; i < sampler->granularities.count; i++) {
        struct eligible_branches eligible = rank_eligible(subject, sampler, i);
        size_t count = eligible.sites.count;
        uint32_t size = sampler->granularities.sizes[i];
        if (count == 0)
            table_remark(table, "Granularity %u: no branch ran that often; try a smaller -g.",
                         size);
        else
            table_remark(table, "Granularity %u: %s of %s eligible branches are phased (%.1f%%).",
                         size, with_commas(eligible.phased).text, with_commas(count).text,
                         100.0 * (double)eligible.phased / (double)count);
        for (size_t k = 0; k < count; k++)
            if (!table_omits_row(table))
                add_branch(subject, sampler, eligible.sites.items[k], i, table);
        table_end_group(table);
        free(eligible.sites.items);
    }
}

void tabulate_phase_summary(struct subject *subject, const struct sampler *sampler,
                            struct table *table)
{
    static const struct column columns[] = {
        {"granularity", COLUMN_PLAIN, NULL},
        {"eligible", 0, NULL},
        {"phased", 0, NULL},
        {"phased_share", 0, "of branches"},
        {"phased_executed_share", 0, "of executions"},
        {"phase_gain", 0, "gain"},
        {"outside_longest_share", 0, "outside longest"},
        {"hot_outside_share", 0, "if hot"},
        {"cold_outside_share", 0, "if cold"},
    };
    table_columns(table, columns, COUNT_OF(columns));
    uint64_t least_hot = least_hot_count(subject, sampler);
    for (size_t i = 0; i < sampler->granularities.count; i++) {
        struct eligible_branches eligible = rank_eligible(subject, sampler, i);
        uint64_t executed = 0, phased_executed = 0, gain = 0, outside = 0, phased_by_heat[2] = {0};
        double outside_by_heat[2] = {0};
        for (size_t k = 0; k < eligible.sites.count; k++) {
            uint32_t site = eligible.sites.items[k];
            const struct phase_totals *totals = sampler_totals(sampler, site, i);
            executed += sampler->sites.items[site].counts.executed;
            phased_executed += totals->changes ? sampler->sites.items[site].counts.executed : 0;
            gain += totals->gain;
            bool is_hot = sampler->sites.items[site].counts.executed >= least_hot;
            outside += totals->outside_longest;
            phased_by_heat[is_hot] += totals->changes > 0;
            outside_by_heat[is_hot] += (double)totals->outside_longest /
                                       (double)(totals->samples * sampler->granularities.sizes[i]);
        }
        table_row(table,
                  (struct cell[]){cell_count(sampler->granularities.sizes[i]),
                                  cell_count(eligible.sites.count), cell_count(eligible.phased),
                                  cell_share(eligible.phased, eligible.sites.count),
                                  cell_share(phased_executed, executed), cell_count(gain),
                                  cell_share(outside, executed),
                                  cell_share(outside_by_heat[true], phased_by_heat[true]),
                                  cell_share(outside_by_heat[false], phased_by_heat[false])});
        free(eligible.sites.items);
    }
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void tabulate_phase_cdf(struct subject *subject, const struct sampler *sampler, struct table *table)
{
    static const struct column columns[] = {{"granularity", COLUMN_PLAIN, NULL},
                                            {"phases", 0, "phases at most"},
                                            {"share", 0, NULL},
                                            {"branches", 0, NULL}};
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < sampler->granularities.count; i++) {
        struct eligible_branches eligible = rank_eligible(subject, sampler, i);
        size_t count = eligible.sites.count;
        uint64_t *phases = allocate(count, sizeof *phases);
        for (size_t k = 0; k < count; k++)
            phases[k] = 1 + sampler_totals(sampler, eligible.sites.items[k], i)->changes;
        qsort(phases, count, sizeof *phases, ascending);
        struct cell size = cell_count(sampler->granularities.sizes[i]);
        if (count == 0)
            table_remark(table, "No branch ran %u times.", sampler->granularities.sizes[i]);
        else if (phases[0] > 1) /* The unphased share is always given. */
            table_row(table, (struct cell[]){size, cell_count(1), cell_share(0, 1), cell_count(0)});
        for (size_t k = 1; k <= count; k++)
            if (k == count || phases[k] != phases[k - 1])
                table_row(table, (struct cell[]){size, cell_count(phases[k - 1]),
                                                 cell_share(k, count), cell_count(k)});
        table_end_group(table);
        free(phases);
        free(eligible.sites.items);
    }
}

bool tabulate_phases(struct subject *subject, const struct granularities *granularities,
                     enum phase_view view, struct table *table, struct bough_error *error)
{
    struct sampler sampler;
    sampler_init(&sampler, granularities);
    bool done;
    if (view == PHASES_LIST || view == PHASES_SAMPLES) {
        done = tabulate_phase_listing(subject, &sampler, view, table, error);
    } else {
        struct phase_lengths lengths = {0};
        if (view == PHASES_LENGTHS)
            phase_lengths_listen(&lengths, &sampler);
        done = run_pass_for(subject, sampler_consumer(&sampler), error);
        if (done && view == PHASES_BY_BRANCH)
            tabulate_branches(subject, &sampler, table);
        else if (done && view == PHASES_SUMMARY)
            tabulate_phase_summary(subject, &sampler, table);
        else if (done && view == PHASES_LENGTHS)
            tabulate_phase_lengths(&lengths, subject, &sampler, table);
        else if (done)
            tabulate_phase_cdf(subject, &sampler, table);
        phase_lengths_free(&lengths);
    }
    sampler_free(&sampler);
    return done;
}
