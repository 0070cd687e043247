#include "analysis/branches.h"

#include "analysis/census.h"
#include "symbols/site_cells.h"
#include "trace/catalog.h"

#include <string.h>

const char *site_kind_name(const struct bough_site *site)
{
    bool indirect = site->flags & BOUGH_INDIRECT;
    if (site_is_conditional(site))
        return site->flags & BOUGH_SELECT ? "select" : "conditional";
    switch (site->kind) {
    case BOUGH_JUMP:
        return indirect ? "indirect-jump" : "jump";
    case BOUGH_CALL:
        return indirect ? "indirect-call" : "call";
    case BOUGH_RETURN:
        return "return";
    case BOUGH_SIGNAL:
        return "signal";
    case BOUGH_SIGNAL_RETURN:
        return "signal-return";
    case BOUGH_EXEC:
        return "exec";
    case BOUGH_GAP:
        return "gap";
    default:
        return "unknown";
    }
}

struct profile {
    const struct subject *subject;
    const struct bough_counts *counts;
};

static int by_executions(const void *left, const void *right, void *context)
{
    const struct profile *profile = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (profile->counts[a].executed != profile->counts[b].executed)
        return profile->counts[a].executed > profile->counts[b].executed ? -1 : 1;
    return subject_compare_sites(profile->subject, a, b);
}

static const struct column columns[] = {
    SITE_COLUMNS,      {"executed", 0, NULL}, {"taken", 0, NULL}, {"taken_share", 0, "share"},
    {"kind", 0, NULL}, PLACE_COLUMNS,
};

bool tabulate_edge_profile(struct subject *subject, bool all, struct table *table,
                           struct bough_error *error)
{
    if (!take_census(subject, 0, error))
        return false;
    const struct bough_counts *counts = subject->census.counts;
    uint32_t *ranked = allocate(subject_site_count(subject), sizeof *ranked);
    size_t count = 0;
    uint64_t executed = 0;
    for (uint32_t id = 0; id < subject_site_count(subject); id++) {
        const struct bough_site *site = subject_site(subject, id);
        if (counts[id].executed && (all ? !site_is_mark(site) : site_is_conditional(site)) &&
            subject_selects(subject, id)) {
            ranked[count++] = id;
            executed += counts[id].executed;
        }
    }
    qsort_r(ranked, count, sizeof *ranked, by_executions, &(struct profile){subject, counts});

    table_summary(table, "branches", cell_count(count));
    table_summary(table, "executed", cell_count(executed));
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++) {
        if (table_omits_row(table))
            continue;
        struct bough_counts own = counts[ranked[i]];
        struct site_cells site = site_cells_of(subject->locator, ranked[i]);
        const char *kind = site_kind_name(subject_site(subject, ranked[i]));
        table_row(table, (struct cell[]){SITE_CELLS(site), cell_count(own.executed),
                                         cell_count(own.taken), cell_share(own.taken, own.executed),
                                         cell_text(all || !table->for_people ? kind : NULL),
                                         PLACE_CELLS(site)});
        site_cells_free(&site);
    }
    free(ranked);
    return true;
}
