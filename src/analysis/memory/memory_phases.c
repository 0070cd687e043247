#include "analysis/memory/memory_phases.h"

#include "analysis/memory/memory_sampler.h"
#include "base/spool.h"
#include "base/text.h"
#include "symbols/site_cells.h"

#include <inttypes.h>

enum { SAMPLE_BUDGET = 128 << 20, RECORDS_PER_PHASE = 3 };

static const char *const aspect_names[ASPECTS] = {"address", "value"};
static const char *const kind_names[MEMORY_KINDS] = {"load", "store", "modify"};
static const char *const dominance_names[] = {"varied", "constant", "stride"};

static const struct column site_columns[] = {
    {"granularity", COLUMN_FOR_PROGRAMS, NULL},
    SITE_COLUMNS,
    {"kind", 0, NULL},
    {"executed", 0, NULL},
    {"phases", 0, NULL},
    {"access", 0, NULL},
    {"size", COLUMN_FOR_PROGRAMS, NULL},
    {"samples", COLUMN_FOR_PROGRAMS, NULL},
    {"dominated_share", 0, "dominated"},
    {"longest_label", COLUMN_FOR_PROGRAMS, NULL},
    {"longest_dominant", 0, "longest"},
    {"branch", 0, "changes with"},
    {"branch_address", COLUMN_FOR_PROGRAMS, NULL},
    {"shared_borders", COLUMN_FOR_PROGRAMS, NULL},
    PLACE_COLUMNS,
    {"first_phases", COLUMN_FOR_PROGRAMS, NULL},
};

static const struct column phase_columns[] = {
    {"granularity", COLUMN_FOR_PROGRAMS, NULL},
    SITE_COLUMNS,
    {"kind", 0, NULL},
    {"label", 0, NULL},
    {"dominant", 0, NULL},
    {"start", 0, NULL},
    {"length", 0, NULL},
    {"access", 0, NULL},
    {"thread", COLUMN_PLAIN, NULL},
    PLACE_COLUMNS,
};

struct study {
    struct subject accesses;
    struct memory_sampler sampler;
    struct branch_borders branches;
    struct table *table;
    size_t granularity;

    struct spool spool; /* A group per track. */
    uint64_t parts[RECORDS_PER_PHASE], start;
    size_t part_count;
    uint32_t listed_track, listed_thread;
};

static struct cell dominant_cell(struct label label)
{
    return label.dominance == ONE_STRIDE     ? cell_change((int64_t)label.dominant)
           : label.dominance == ONE_CONSTANT ? cell_address(label.dominant)
                                             : cell_none();
}

static uint32_t site_of(const struct study *study, uint32_t track)
{
    return (uint32_t)(track / tracks_per_site(&study->sampler));
}

static const struct memory_track *track_at(const struct study *study, uint32_t track)
{
    return &study->sampler.sites[site_of(study, track)]
                .tracks[track % tracks_per_site(&study->sampler)];
}

/* The samples that a guess per phase gets right beyond the longest phase. A label that lasts one
 * sample counts for nothing, or noise would rank first. */
static uint64_t worth(const struct memory_track *track)
{
    return track->lasting_samples - (track->longest.samples - (track->longest.samples > 0));
}

static int by_worth(const void *left, const void *right, void *context)
{
    const struct study *study = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct memory_track *x = track_at(study, a), *y = track_at(study, b);
    if (worth(x) != worth(y))
        return worth(x) > worth(y) ? -1 : 1;
    if ((x->changes > 0) != (y->changes > 0))
        return x->changes > 0 ? -1 : 1;
    if (x->samples != y->samples)
        return x->samples > y->samples ? -1 : 1;
    int order = subject_compare_sites(&study->accesses, site_of(study, a), site_of(study, b));
    return order ? order : (a > b) - (a < b);
}

/* Such as "stride 8 → varied → constant 0x0". Free it. */
static char *describe_first_phases(const struct memory_track *track)
{
    struct draft draft;
    FILE *text = draft_begin(&draft);
    for (size_t i = 0; i <= track->changes && i < KEPT_LABELS; i++) {
        struct label label = track->first_labels[i];
        fprintf(text, "%s%s", i ? " → " : "", dominance_names[label.dominance]);
        if (label.dominance == ONE_STRIDE)
            fprintf(text, " %" PRId64, (int64_t)label.dominant);
        else if (label.dominance == ONE_CONSTANT)
            fprintf(text, " 0x%" PRIx64, label.dominant);
    }
    fputs(track->changes >= KEPT_LABELS ? " → …" : "", text);
    return draft_finish(&draft);
}

static void add_site_row(struct study *study, uint32_t number)
{
    uint32_t id = site_of(study, number);
    const struct memory_track *track = track_at(study, number);
    const struct bough_site *site = subject_site(&study->accesses, id);
    struct site_cells place = site_cells_of(study->accesses.locator, id), branch = {0};
    struct companion companion = find_companion(&study->branches, study->granularity, site->pc,
                                                place.function, &track->borders);
    bool has_companion = companion.agreement > 0;
    char *first_phases = describe_first_phases(track);
    if (has_companion)
        branch = site_cells_of(study->branches.subject->locator, companion.site);
    table_row(study->table,
              (struct cell[]){cell_count(study->sampler.granularities->sizes[study->granularity]),
                              SITE_CELLS(place), cell_text(aspect_names[number % ASPECTS]),
                              cell_count(study->sampler.sites[id].executed),
                              cell_count(1 + track->changes), cell_text(kind_names[site->kind]),
                              cell_count(memory_site_size(site)), cell_count(track->samples),
                              cell_share(track->dominated_samples, track->samples),
                              cell_text(dominance_names[track->longest.label.dominance]),
                              dominant_cell(track->longest.label), cell_text(branch.where),
                              has_companion ? cell_address(branch.address) : cell_none(),
                              cell_share(companion.agreement, has_companion), PLACE_CELLS(place),
                              cell_text(first_phases)});
    free(first_phases);
    site_cells_free(&place);
    site_cells_free(&branch);
}

static void spool_phase(void *context, uint32_t track, const struct memory_phase *phase)
{
    uint64_t parts[RECORDS_PER_PHASE] = {(uint64_t)phase->thread << 32 | phase->label.dominance,
                                         phase->label.dominant, phase->samples};
    for (size_t i = 0; i < RECORDS_PER_PHASE; i++)
        spool_add(&((struct study *)context)->spool,
                  (struct spool_record){track, {(uint32_t)(parts[i] >> 32), (uint32_t)parts[i]}});
}

static bool list_phase(void *context, const struct spool_record *record)
{
    struct study *study = context;
    study->parts[study->part_count++] = (uint64_t)record->values[0] << 32 | record->values[1];
    study->part_count %= RECORDS_PER_PHASE;
    if (study->part_count != 0 || table_omits_row(study->table))
        return true;
    uint32_t id = site_of(study, record->group), thread = (uint32_t)(study->parts[0] >> 32);
    uint32_t size = study->sampler.granularities->sizes[study->granularity];
    struct label label = {(uint32_t)study->parts[0], study->parts[1]};
    if (record->group != study->listed_track || thread != study->listed_thread)
        study->start = 0;
    struct site_cells place = site_cells_of(study->accesses.locator, id);
    table_row(study->table,
              (struct cell[]){cell_count(size), SITE_CELLS(place),
                              cell_text(aspect_names[record->group % ASPECTS]),
                              cell_text(dominance_names[label.dominance]), dominant_cell(label),
                              cell_count(study->start), cell_count(study->parts[2] * size),
                              cell_text(kind_names[subject_site(&study->accesses, id)->kind]),
                              cell_count(thread), PLACE_CELLS(place)});
    site_cells_free(&place);
    study->start += study->parts[2] * size;
    study->listed_track = record->group;
    study->listed_thread = thread;
    return true;
}

static bool tabulate_granularity(struct study *study, enum memory_view view,
                                 struct bough_error *error)
{
    ARRAY(uint32_t) tracks = {0};
    uint64_t phased[ASPECTS] = {0};
    for (uint32_t site = 0; site < subject_site_count(&study->accesses); site++)
        for (enum aspect aspect = 0; aspect < ASPECTS && study->sampler.sites[site].tracks;
             aspect++) {
            uint32_t track = (uint32_t)(site * tracks_per_site(&study->sampler) +
                                        study->granularity * ASPECTS + aspect);
            if (track_at(study, track)->samples > 0)
                *array_push(&tracks) = track;
            phased[aspect] += track_at(study, track)->changes > 0;
        }
    uint32_t size = study->sampler.granularities->sizes[study->granularity];
    if (tracks.count == 0) {
        table_remark(study->table,
                     "Granularity %u: no load or store ran that often; try a smaller -g.", size);
    } else {
        table_remark(
            study->table,
            "Granularity %u: of %s loads and stores, %s have address phases and %s value phases.",
            size, with_commas(tracks.count / ASPECTS).text,
            with_commas(phased[ASPECT_ADDRESS]).text, with_commas(phased[ASPECT_VALUE]).text);
        qsort_r(tracks.items, tracks.count, sizeof *tracks.items, by_worth, study);
    }
    bool done = view != MEMORY_LIST ||
                spool_replay(&study->spool, tracks.items, tracks.count, list_phase, study, error);
    for (size_t i = 0; view == MEMORY_BY_SITE && i < tracks.count; i++)
        if (!table_omits_row(study->table))
            add_site_row(study, tracks.items[i]);
    table_end_group(study->table);
    free(tracks.items);
    return done;
}

static void add_totals(const struct subject *subject, struct table *table)
{
    const char *unrecorded = subject_note(subject, "unrecorded_accesses");
    uint64_t count = unrecorded ? strtoull(unrecorded, NULL, 10) : 0;
    table_summary_as(table, (struct column){"unrecorded_accesses", COLUMN_FOR_PROGRAMS, NULL},
                     unrecorded ? cell_count(count) : cell_none());
    if (count > 0)
        table_remark(
            table,
            "Not recorded: %s executions of repeated string instructions, gathers and the like.",
            with_commas(count).text);
}

static bool run_study(struct study *study, struct subject *subject, enum memory_view view,
                      struct bough_error *error)
{
    const struct granularities *granularities = study->sampler.granularities;
    if (!subject_selects_any(&study->accesses))
        return fail(
            error,
            "%s: no load or store matches --module and --function; leave them out to see the names",
            subject->name);
    if (!memory_sampler_run(&study->sampler, error) ||
        (view == MEMORY_BY_SITE &&
         !branch_borders_find(&study->branches, subject, granularities, error)))
        return false;
    add_totals(subject, study->table);
    if (view == MEMORY_LIST)
        table_columns(study->table, phase_columns, COUNT_OF(phase_columns));
    else
        table_columns(study->table, site_columns, COUNT_OF(site_columns));
    for (; study->granularity < granularities->count; study->granularity++)
        if (!tabulate_granularity(study, view, error))
            return false;
    return true;
}

bool tabulate_memory_phases(struct subject *subject, const struct granularities *granularities,
                            enum memory_view view, struct table *table, struct bough_error *error)
{
    if (!has_memory_accesses(subject->reader))
        return fail(error, "%s: holds no loads or stores; record it with `bough record --memory`",
                    subject->name);
    if (subject_is_cut(subject))
        return fail(error,
                    "%s: loads and stores cannot be chosen by region, part or window; "
                    "choose when recording",
                    subject->name);
    for (size_t i = 0; i < granularities->count; i++)
        if (granularities->sizes[i] > MAX_MEMORY_GRANULARITY)
            return fail(error,
                        "-g %u: a sample of loads or stores has at most %d; use a smaller one",
                        granularities->sizes[i], MAX_MEMORY_GRANULARITY);
    struct memory_reader reader;
    struct study study = {.table = table, .spool.window = SPOOL_WINDOW};
    bool done = memory_reader_open(&reader, subject->reader, error);
    subject_init(&study.accesses, subject->name, reader.sites, &subject->filter);
    study.sampler = (struct memory_sampler){&reader,
                                            &study.accesses,
                                            granularities,
                                            SAMPLE_BUDGET,
                                            view == MEMORY_LIST ? spool_phase : NULL,
                                            .context = &study};
    done = done && run_study(&study, subject, view, error);
    memory_sampler_free(&study.sampler);
    branch_borders_free(&study.branches);
    spool_free(&study.spool);
    subject_close(&study.accesses);
    memory_reader_free(&reader);
    return done;
}
