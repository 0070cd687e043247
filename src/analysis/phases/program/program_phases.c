#include "analysis/phases/program/program_phases.h"
#include "analysis/clock.h"

static void find_borders(struct program_phases *phases)
{
    size_t count = phases->activity.intervals.list.count;
    const struct interval *intervals = phases->activity.intervals.list.items;
    const uint32_t *labels = phases->clustering.labels;
    phases->nearest_border =
        memset(allocate(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
    for (uint32_t i = 1; i < count; i++)
        if (labels[i] != labels[i - 1] && intervals[i].thread == intervals[i - 1].thread)
            phases->nearest_border[i] = phases->nearest_border[i - 1] = i;
    phases->flips = allocate(count + 1, sizeof(uint32_t));
    phases->site_flips = allocate(subject_site_count(phases->subject), sizeof(uint32_t));
    phases->site_border_flips = allocate(subject_site_count(phases->subject), sizeof(uint32_t));
    for (size_t i = 0; i < phases->activity.flips.count; i++) {
        struct flip *flip = &phases->activity.flips.items[i];
        flip->interval = MIN(flip->interval, count - 1);
        phases->flips[flip->interval]++;
        phases->site_flips[flip->site]++;
        phases->site_border_flips[flip->site] +=
            phases->nearest_border[flip->interval] != NO_BORDER;
    }
}

/* An interval outside the pass's windows gets the rates of the others in its phase. */
static void estimate_costs_of_intervals(struct program_phases *phases)
{
    struct interval_activity *doings = phases->activity.by_interval.items;
    struct interval_activity sums[MOST_CLUSTERS + 1] = {0}, *all = &sums[MOST_CLUSTERS];
    size_t count = phases->activity.intervals.list.count;
    for (size_t i = 0; i < 2 * count; i++) {
        struct interval_activity *sum = i % 2 ? all : &sums[phases->clustering.labels[i / 2]];
        sum->mispredicts += doings[i / 2].mispredicts;
        sum->measured_events += doings[i / 2].measured_events;
        sum->cycles += doings[i / 2].cycles;
        sum->timed_events += doings[i / 2].timed_events;
    }
    for (size_t i = 0; i < count; i++) {
        const struct interval_activity *like = &sums[phases->clustering.labels[i]];
        like = like->measured_events ? like : all;
        doings[i].mispredicts +=
            (uint64_t)((double)(doings[i].events - doings[i].measured_events) *
                       (double)like->mispredicts / (double)MAX(like->measured_events, 1));
        like = like->timed_events ? like : all;
        doings[i].cycles += like->timed_events
                                ? (double)(doings[i].events - doings[i].timed_events) *
                                      like->cycles / (double)like->timed_events
                                : (double)phases->activity.intervals.list.items[i].length / 2 +
                                      flat_penalty(phases->subject) * (double)doings[i].mispredicts;
    }
}

void cluster_program_phases(struct program_phases *phases, size_t most_clusters)
{
    phases->clustering =
        cluster_intervals(&phases->activity.intervals, most_clusters, FEWEST_CLUSTERS);
    estimate_costs_of_intervals(phases);
    find_borders(phases);
}

bool find_program_phases(struct program_phases *phases, struct subject *subject,
                         const struct cluster_options *options, uint32_t granularity,
                         struct bough_error *error)
{
    *phases = (struct program_phases){.subject = subject};
    struct pass pass = {.subject = subject};
    bool done = activity_join(&phases->activity, &pass, options->interval, granularity, error) &&
                pass_run(&pass, error) && activity_leave(&phases->activity, error);
    pass_free(&pass);
    if (done)
        cluster_program_phases(phases, options->most_clusters);
    return done;
}

void program_phases_free(struct program_phases *phases)
{
    activity_free(&phases->activity);
    clustering_free(&phases->clustering);
    free(phases->nearest_border);
    free(phases->flips);
    free(phases->site_flips);
    free(phases->site_border_flips);
}
