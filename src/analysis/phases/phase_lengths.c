#include "analysis/phases/phase_lengths.h"

enum { CLASSES = 64 };

static void end_phase(struct length_track *track)
{
    if (track->samples == 0)
        return;
    size_t rank = track->samples > 1 ? 64 - (size_t)__builtin_clzll(track->samples - 1) : 0;
    struct length_class *class = &array_extend(&track->classes, rank + 1)[rank];
    class->phases++;
    class->samples += track->samples;
    track->samples = 0;
}

static void take_sample(void *context, const struct sample *sample)
{
    struct phase_lengths *lengths = context;
    size_t index = sample->site * lengths->granularities.count + sample->granularity;
    struct length_track *track = &array_extend(&lengths->tracks, index + 1)[index];
    enum bias bias = bias_of(sample->taken, lengths->granularities.sizes[sample->granularity]);
    if (bias != track->bias || sample->thread != track->thread)
        end_phase(track);
    track->bias = bias;
    track->thread = sample->thread;
    track->samples++;
}

void phase_lengths_listen(struct phase_lengths *lengths, struct sampler *sampler)
{
    lengths->granularities = sampler->granularities;
    sampler->on_sample = take_sample;
    sampler->context = lengths;
}

static int descending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

uint64_t least_hot_count(struct subject *subject, const struct sampler *sampler)
{
    uint64_t *counts = allocate(sampler->sites.count + 1, sizeof *counts), total = 0;
    for (uint32_t site = 0; site < sampler->sites.count; site++)
        if (subject_site(subject, site)->flags & BOUGH_CONDITIONAL &&
            subject_selects(subject, site))
            total += counts[site] = sampler->sites.items[site].counts.executed;
    qsort(counts, sampler->sites.count, sizeof *counts, descending);
    size_t last = 0;
    for (uint64_t sum = counts[0]; sum < total - total / 10;)
        sum += counts[++last];
    uint64_t least = counts[last];
    free(counts);
    return least;
}

static void add_rows(const struct length_class *classes, uint64_t granularity, bool is_hot,
                     struct table *table)
{
    struct length_class total = {0}, so_far = {0};
    for (size_t rank = 0; rank < CLASSES; rank++) {
        total.phases += classes[rank].phases;
        total.samples += classes[rank].samples;
    }
    for (size_t rank = 0; so_far.phases < total.phases; rank++) {
        so_far.phases += classes[rank].phases;
        so_far.samples += classes[rank].samples;
        table_row(table,
                  (struct cell[]){cell_count(granularity), cell_text(is_hot ? "hot" : "cold"),
                                  cell_count(granularity << rank), cell_count(classes[rank].phases),
                                  cell_share(so_far.phases, total.phases),
                                  cell_share(so_far.samples, total.samples)});
    }
    table_end_group(table);
}

void tabulate_phase_lengths(struct phase_lengths *lengths, struct subject *subject,
                            const struct sampler *sampler, struct table *table)
{
    static const struct column columns[] = {
        {"granularity", COLUMN_PLAIN, NULL}, {"heat", 0, "branches"},
        {"length", 0, "length at most"},     {"phases", 0, NULL},
        {"phase_share", 0, "phases so far"}, {"executed_share", 0, "executions so far"},
    };
    table_columns(table, columns, COUNT_OF(columns));
    uint64_t least_hot = least_hot_count(subject, sampler);
    size_t count = lengths->granularities.count;
    for (size_t i = 0; i < count; i++) {
        struct length_class by_heat[2][CLASSES] = {0};
        for (uint32_t site = 0; site * count + i < lengths->tracks.count; site++) {
            const struct phase_totals *totals = sampler_totals(sampler, site, i);
            if (!totals || totals->changes == 0 || !subject_selects(subject, site))
                continue;
            struct length_track *track = &lengths->tracks.items[site * count + i];
            end_phase(track);
            struct length_class *sums =
                by_heat[sampler->sites.items[site].counts.executed >= least_hot];
            for (size_t rank = 0; rank < track->classes.count; rank++) {
                sums[rank].phases += track->classes.items[rank].phases;
                sums[rank].samples += track->classes.items[rank].samples;
            }
        }
        add_rows(by_heat[true], lengths->granularities.sizes[i], true, table);
        add_rows(by_heat[false], lengths->granularities.sizes[i], false, table);
    }
}

void phase_lengths_free(struct phase_lengths *lengths)
{
    for (size_t i = 0; i < lengths->tracks.count; i++)
        free(lengths->tracks.items[i].classes.items);
    free(lengths->tracks.items);
}
