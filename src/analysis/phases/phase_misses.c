#include "analysis/phases/phase_misses.h"

#include "trace/catalog.h"

/* The samples on both sides of a change are at it. */
enum zone { BIASED, UNBIASED, AT_CHANGE, ZONES };

struct tally {
    uint64_t samples, misses;
};

struct miss_track {
    uint32_t thread, executed, taken, misses; /* Of the open sample. */
    uint32_t last_misses;
    uint8_t last_bias, last_zone;
    bool has_last;
    struct tally zones[ZONES];
};

struct run {
    const struct granularities *granularities;
    ARRAY(struct miss_track) tracks; /* By site and granularity. */
};

static void end_sample(struct miss_track *track)
{
    enum bias bias = bias_of(track->taken, track->executed);
    enum zone zone = bias == BIAS_NEITHER ? UNBIASED : BIASED;
    if (track->has_last && bias != track->last_bias) {
        zone = AT_CHANGE;
        track->zones[track->last_zone].samples--;
        track->zones[track->last_zone].misses -= track->last_misses;
        track->zones[zone].samples++;
        track->zones[zone].misses += track->last_misses;
    }
    track->zones[zone].samples++;
    track->zones[zone].misses += track->misses;
    track->has_last = true;
    track->last_bias = (uint8_t)bias;
    track->last_zone = (uint8_t)zone;
    track->last_misses = track->misses;
    track->executed = track->taken = track->misses = 0;
}

static bool take_slice(void *context, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    struct run *run = context;
    size_t count = run->granularities->count;
    struct miss_track *tracks = array_extend(&run->tracks, batch->site_count * count);
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t site = bough_event_site(batch->events[i]);
        for (size_t k = 0; k < count && site_is_conditional(&batch->sites[site]); k++) {
            struct miss_track *track = &tracks[site * count + k];
            if (track->thread != batch->thread) {
                track->thread = batch->thread;
                track->executed = track->taken = track->misses = track->has_last = 0;
            }
            track->taken += bough_event_taken(batch->events[i]);
            track->misses += slice->missed[i];
            if (++track->executed == run->granularities->sizes[k])
                end_sample(track);
        }
    }
    return true;
}

static void add_rows(const struct run *run, struct subject *subject, size_t granularity,
                     struct table *table)
{
    static const char *const zone_names[ZONES] = {"biased", "unbiased", "change"};
    struct tally sums[2][ZONES] = {0}, total = {0};
    size_t count = run->granularities->count;
    for (uint32_t site = 0; site < run->tracks.count / count; site++) {
        const struct tally *zones = run->tracks.items[site * count + granularity].zones;
        for (enum zone zone = 0; zone < ZONES; zone++) {
            if (zones[zone].samples == 0 || !subject_selects(subject, site))
                continue;
            struct tally *sum = &sums[zones[AT_CHANGE].samples > 0][zone];
            sum->samples += zones[zone].samples;
            sum->misses += zones[zone].misses;
            total.samples += zones[zone].samples;
            total.misses += zones[zone].misses;
        }
    }
    uint64_t size = run->granularities->sizes[granularity];
    for (int phased = 0; phased < 2; phased++) {
        for (enum zone zone = 0; zone < (phased ? ZONES : AT_CHANGE); zone++) {
            struct tally sum = sums[phased][zone];
            table_row(table, (struct cell[]){
                                 cell_count(size), cell_text(phased ? "phased" : "steady"),
                                 cell_text(zone_names[zone]), cell_count(sum.samples * size),
                                 cell_count(sum.misses), cell_share(sum.misses, sum.samples * size),
                                 cell_share(sum.samples, total.samples),
                                 cell_share(sum.misses, total.misses)});
        }
    }
    table_end_group(table);
}

bool tabulate_phase_misses(struct subject *subject, const struct granularities *granularities,
                           struct table *table, struct bough_error *error)
{
    static const struct column columns[] = {
        {"granularity", COLUMN_PLAIN, NULL},
        {"branches", 0, NULL},
        {"zone", 0, NULL},
        {"executed", 0, NULL},
        {"mispredicts", 0, "misses"},
        {"rate", 0, NULL},
        {"executed_share", 0, "of executions"},
        {"mispredicts_share", 0, "of misses"},
    };
    struct run run = {.granularities = granularities};
    bool done =
        run_pass_for(subject, (struct consumer){NEEDS_MISSES, take_slice, .context = &run}, error);
    if (done) {
        table_summary(table, "model", cell_text(design_name(subject->core)));
        table_columns(table, columns, COUNT_OF(columns));
    }
    for (size_t i = 0; done && i < granularities->count; i++)
        add_rows(&run, subject, i, table);
    free(run.tracks.items);
    return done;
}
