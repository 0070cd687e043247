#include "analysis/branches.h"

#include "symbols/site_cells.h"
#include "trace/catalog.h"

#include <string.h>

struct tally {
    ARRAY(uint64_t) by_event;
};

static bool tally_batch(void *context, const struct bough_batch *batch)
{
    struct tally *tally = context;
    uint64_t *by_event = array_extend(&tally->by_event, 2 * (size_t)batch->site_count);
    for (size_t i = 0; i < batch->count; i++)
        by_event[batch->events[i]]++;
    return true;
}

struct bough_counts *count_branches(struct subject *subject, struct bough_error *error)
{
    const struct bough_counts *stored = bough_reader_counts(subject->reader);
    if (stored && !subject->filter.thread && !subject->filter.process) {
        size_t count = subject_site_count(subject);
        return memcpy(allocate(count, sizeof *stored), stored, count * sizeof *stored);
    }
    struct tally tally = {0};
    struct scan scan = {BOUGH_UNCONDITIONALS, .take = tally_batch, .context = &tally};
    struct bough_counts *counts = NULL;
    if (subject_scan(subject, &scan, error)) {
        counts = allocate(subject_site_count(subject), sizeof *counts);
        for (uint32_t site = 0; site < tally.by_event.count / 2; site++) {
            counts[site].taken = tally.by_event.items[bough_event(site, true)];
            counts[site].executed =
                counts[site].taken + tally.by_event.items[bough_event(site, false)];
        }
    }
    free(tally.by_event.items);
    return counts;
}

const char *site_kind_name(const struct bough_site *site)
{
    bool indirect = site->flags & BOUGH_INDIRECT;
    if (site_is_conditional(site))
        return "conditional";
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
    struct bough_counts *counts = count_branches(subject, error);
    if (!counts)
        return false;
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
    free(counts);
    return true;
}
