#include "report/hard_branches.h"

#include "analysis/branches.h"
#include "analysis/profile/views.h"
#include "report/advice.h"
#include "symbols/site_cells.h"

#include <math.h>

/* After Lin and Tarsa (2019): a hard branch is missed once in this many executions or more often,
 * and has enough of the run's misses to matter. */
enum { MISS_RARITY = 100, SHARE_RARITY = 1000 };

static const struct column columns[] = {
    SITE_COLUMNS,
    {"mispredicts", 0, "misses"},
    {"mispredicts_error", COLUMN_FOR_PROGRAMS, NULL},
    {"share", 0, NULL},
    {"executed", 0, NULL},
    {"rate", 0, "missed"},
    {"kind", COLUMN_FOR_PROGRAMS, NULL},
    {"cause", 0, NULL},
    PLACE_COLUMNS,
    {"evidence", COLUMN_BELOW, NULL},
};

/* One that ran too seldom to be learnt is not known to be hard. */
static bool is_hard(const struct findings *findings, const struct finding *finding)
{
    return finding->mispredicts * MISS_RARITY >= finding->executed &&
           finding->mispredicts * SHARE_RARITY >= findings->mispredicts &&
           finding->verdict->cause != CAUSE_COLD;
}

static void summarise(const struct findings *findings, struct table *table)
{
    uint64_t count = 0, mispredicts = 0;
    for (size_t i = 0; i < findings->list.count; i++) {
        if (is_hard(findings, &findings->list.items[i])) {
            count++;
            mispredicts += findings->list.items[i].mispredicts;
        }
    }
    double instructions = findings->profile.total.of[METRIC_INSTRUCTIONS];
    table_summary(table, "model", cell_text(design_name(findings->subject->core)));
    table_summary(table, "mispredicts", cell_count(findings->mispredicts));
    table_summary(table, "mpki", cell_number(1000 * (double)findings->mispredicts / instructions));
    table_summary(table, "hard_branches", cell_count(count));
    table_summary(table, "hard_share", cell_share(mispredicts, findings->mispredicts));
}

static void add_row(const struct findings *findings, const struct finding *finding,
                    struct table *table)
{
    struct site_cells site = site_cells_of(findings->subject->locator, finding->site);
    char *evidence = describe_cause(findings, finding);
    table_row(table, (struct cell[]){
                         SITE_CELLS(site), cell_count(finding->mispredicts),
                         cell_count((uint64_t)ceil(finding->error)),
                         cell_share(finding->mispredicts, findings->mispredicts),
                         cell_count(finding->executed),
                         cell_share(finding->mispredicts, finding->executed),
                         cell_text(site_kind_name(subject_site(findings->subject, finding->site))),
                         cell_text(cause_name(finding->verdict->cause)), PLACE_CELLS(site),
                         cell_text(evidence)});
    free(evidence);
    site_cells_free(&site);
}

void tabulate_hard_branches(const struct findings *findings, struct table *table)
{
    summarise(findings, table);
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < findings->list.count; i++)
        if (is_hard(findings, &findings->list.items[i]) && !table_omits_row(table))
            add_row(findings, &findings->list.items[i], table);
    table_end_group(table);
    if (findings->profile.simulated_share < 1)
        table_remark(table, "Misses are estimated from samples of the run; --exact counts them.");
}
