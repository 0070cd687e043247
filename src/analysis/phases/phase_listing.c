#include "analysis/phases/phase_listing.h"

#include "base/spool.h"
#include "symbols/site_cells.h"

#define NO_GROUP UINT32_MAX

static const struct column phase_columns[] = {
    {"granularity", COLUMN_PLAIN, NULL},
    SITE_COLUMNS,
    {"bias", 0, NULL},
    {"start", 0, NULL},
    {"length", 0, NULL},
    {"taken_share", 0, "taken"},
    {"thread", COLUMN_PLAIN, NULL},
    PLACE_COLUMNS,
};

static const struct column sample_columns[] = {
    {"granularity", COLUMN_PLAIN, NULL},
    SITE_COLUMNS,
    {"bias", 0, NULL},
    {"length", 0, NULL},
    {"taken_grade", 0, "taken"},
    {"not_taken_grade", 0, "not taken"},
    {"neither_grade", 0, "neither"},
    {"start", 0, NULL},
    {"thread", COLUMN_PLAIN, NULL},
    PLACE_COLUMNS,
};

struct listing {
    struct subject *subject;
    struct table *table;
    enum phase_view view;
    struct spool spool; /* A group per site and granularity; the values are thread and taken. */
    size_t granularity_count;

    /* The row that is being gathered. */
    uint32_t granularity, group, thread;
    struct site_cells site;
    enum bias bias;
    uint64_t start, length, taken;
};

static void spool_sample(void *context, const struct sample *sample)
{
    struct listing *listing = context;
    uint32_t group = (uint32_t)(sample->site * listing->granularity_count + sample->granularity);
    if (subject_selects(listing->subject, sample->site))
        spool_add(&listing->spool, (struct spool_record){group, {sample->thread, sample->taken}});
}

static void end_row(struct listing *row)
{
    if (row->length == 0)
        return;
    if (row->view == PHASES_LIST) {
        table_row(row->table,
                  (struct cell[]){cell_count(row->granularity), SITE_CELLS(row->site),
                                  cell_text(bias_name(row->bias)), cell_count(row->start),
                                  cell_count(row->length), cell_share(row->taken, row->length),
                                  cell_count(row->thread), PLACE_CELLS(row->site)});
    } else {
        struct grades grades = grades_of(row->taken, row->length);
        table_row(row->table,
                  (struct cell[]){cell_count(row->granularity), SITE_CELLS(row->site),
                                  cell_text(bias_name(row->bias)), cell_count(row->length),
                                  cell_number(grades.taken), cell_number(grades.not_taken),
                                  cell_number(grades.neither), cell_count(row->start),
                                  cell_count(row->thread), PLACE_CELLS(row->site)});
    }
    row->start += row->length;
    row->length = row->taken = 0;
}

static bool list_sample(void *context, const struct spool_record *record)
{
    struct listing *listing = context;
    uint32_t thread = record->values[0], taken = record->values[1];
    enum bias bias = bias_of(taken, listing->granularity);
    bool same_stream = record->group == listing->group && thread == listing->thread;
    if (!same_stream || bias != listing->bias || listing->view == PHASES_SAMPLES)
        end_row(listing);
    if (!same_stream)
        listing->start = 0;
    const struct table *table = listing->table;
    if (record->group != listing->group && (!table->limit || table->shown < table->limit)) {
        site_cells_free(&listing->site);
        listing->site =
            site_cells_of(listing->subject->locator, record->group / listing->granularity_count);
    }
    listing->group = record->group;
    listing->thread = thread;
    listing->bias = bias;
    listing->length += listing->granularity;
    listing->taken += taken;
    return true;
}

static bool list_granularity(struct listing *listing, const struct sampler *sampler,
                             size_t granularity, struct bough_error *error)
{
    struct eligible_branches eligible = rank_eligible(listing->subject, sampler, granularity);
    uint32_t *groups = eligible.sites.items;
    for (size_t i = 0; i < eligible.sites.count; i++)
        groups[i] = (uint32_t)(groups[i] * listing->granularity_count + granularity);
    listing->granularity = sampler->granularities.sizes[granularity];
    listing->group = NO_GROUP;
    bool done =
        spool_replay(&listing->spool, groups, eligible.sites.count, list_sample, listing, error);
    if (done) {
        end_row(listing);
        if (eligible.sites.count == 0)
            table_remark(listing->table, "No branch ran %u times.", listing->granularity);
        table_end_group(listing->table);
    }
    free(groups);
    return done;
}

bool tabulate_phase_listing(struct subject *subject, struct sampler *sampler, enum phase_view view,
                            struct table *table, struct bough_error *error)
{
    struct listing listing = {subject, table, view, .spool.window = SPOOL_WINDOW,
                              .granularity_count = sampler->granularities.count};
    sampler->on_sample = spool_sample;
    sampler->context = &listing;
    bool done = run_pass_for(subject, sampler_consumer(sampler), error);
    sampler->on_sample = NULL;
    sampler->context = NULL;

    if (view == PHASES_LIST)
        table_columns(table, phase_columns, COUNT_OF(phase_columns));
    else
        table_columns(table, sample_columns, COUNT_OF(sample_columns));
    for (size_t i = 0; done && i < listing.granularity_count; i++)
        done = list_granularity(&listing, sampler, i, error);
    site_cells_free(&listing.site);
    spool_free(&listing.spool);
    return done;
}
