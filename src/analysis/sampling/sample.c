#include "analysis/sampling/sample.h"

#include "analysis/census.h"
#include "trace/batch.h"
#include "trace/steps.h"

#include <malloc.h>
#include <math.h>

enum {
    COSTLIEST = 20,
    TIMED_WINDOWS = 32,
    /* The windows stop at one chunk in so many, within these limits. */
    CHUNKS_PER_WINDOW = 12,
    LEAST_BUDGET = 448,
    MOST_BUDGET = 1280,
    MOST_DEBUTS = 8, /* In one round. */
    /* A costly branch's cause needs about so many executions. */
    TELLING_EXECUTIONS = 2000,
    MOST_TELLING_WINDOWS = 24,
};

/* Of the costliest branches' errors, less the warm-up's doubt. */
static const double goal = 0.12;
/* The windows that a round adds, for each that there is. */
static const double growth = 0.5;
/* A window may hide what lies beside it, so this share of the scores goes by the strata's sizes. */
static const double blind_share = 0.25;

/* The misses of the last of the costliest branches. */
static double costly_threshold(const struct run_sample *sample)
{
    double top[COSTLIEST] = {0};
    for (uint32_t site = 0; site < subject_site_count(sample->layout.subject); site++) {
        double value = sample->estimates.sites[site].value;
        size_t place = COSTLIEST;
        for (; place > 0 && top[place - 1] < value; place--)
            if (place < COSTLIEST)
                top[place] = top[place - 1];
        if (place < COSTLIEST)
            top[place] = value;
    }
    /* In a small program, the last may be of no account. */
    return fmax(top[COSTLIEST - 1], fmax(top[0] / 200, 1));
}

static void split_where_uncertain(struct run_sample *sample, const double *importances,
                                  size_t count)
{
    struct window_layout *layout = &sample->layout;
    double *scores = variances_by_window(&sample->estimates, layout, importances);
    double *sizes = allocate(layout->windows.count, sizeof *sizes), all_scores = 0, all_sizes = 0;
    for (size_t i = 0; i < layout->windows.count; i++) {
        const struct window *window = &layout->windows.items[i];
        all_scores += scores[i];
        all_sizes += sizes[i] = pow(chance_between(layout, window->first, window->end), 2);
    }
    for (size_t i = 0; i < layout->windows.count; i++)
        scores[i] = (all_scores > 0 ? (1 - blind_share) * scores[i] / all_scores : 0) +
                    blind_share * sizes[i] / all_sizes;
    split_strata(layout, scores, count);
    free(scores);
    free(sizes);
}

/* A branch's error as a share of its misses; 0 if it cannot be among the costliest. */
static double uncertainty(struct estimate misses, double threshold)
{
    double error = misses.error - WARM_UP_DOUBT * misses.value;
    return misses.value + error / 2 < threshold ? 0 : error / fmax(misses.value, threshold);
}

/* Whether the windows that the goal calls for would cost half of the whole run. The first few
 * overstate that need, so it is believed only up to the least budget. */
static bool is_whole_affordable(const struct run_sample *sample,
                                const struct window_simulator *simulator)
{
    const struct window_layout *layout = &sample->layout;
    if (subject_is_cut(layout->subject))
        return false;
    double threshold = costly_threshold(sample), worst = 0;
    for (uint32_t site = 0; site < subject_site_count(layout->subject); site++)
        worst = fmax(worst, uncertainty(sample->estimates.sites[site], threshold));
    double windows = fmin((double)layout->windows.count * pow(worst / goal, 2), LEAST_BUDGET);
    return worst > goal &&
           2 * windows * window_cost(simulator) >= (double)subject_conditionals(layout->subject);
}

/* Adds windows for the branches that may be among the costliest, and are not yet known well enough.
 * Returns whether it added any. */
static bool add_windows(struct run_sample *sample)
{
    struct window_layout *layout = &sample->layout;
    const struct subject *subject = layout->subject;
    size_t before = layout->windows.count,
           budget = MIN(MAX(layout->chunks.count / CHUNKS_PER_WINDOW, LEAST_BUDGET), MOST_BUDGET);
    if (before >= budget)
        return false;
    double threshold = costly_threshold(sample);
    double *importances = allocate(subject_site_count(subject), sizeof *importances);
    ARRAY(uint32_t) hidden = {0};
    bool is_uncertain = false;
    for (uint32_t site = 0; site < subject_site_count(subject); site++) {
        const struct window_sums *sums = &sample->estimates.sums[site];
        double error = uncertainty(sample->estimates.sites[site], threshold);
        if (error <= goal)
            continue;
        if (2 * sums->executed < (double)subject->census.counts[site].executed)
            *array_push(&hidden) = site;
        if (whole_variance(sums) > 0)
            importances[site] = pow(fmin(error, 4 * goal), 2) / whole_variance(sums);
        is_uncertain |= whole_variance(sums) > 0;
    }
    if (is_uncertain)
        split_where_uncertain(sample, importances,
                              MIN((size_t)(growth * (double)before), budget - before));
    for (size_t i = 0, covered = 0; i < hidden.count && covered < MOST_DEBUTS; i++)
        covered += cover_debut(layout, hidden.items[i]);
    free(importances);
    free(hidden.items);
    return layout->windows.count > before;
}

/* Cycles are spent everywhere, so the timed windows are spread evenly. */
static void use_first_windows(struct run_sample *sample)
{
    const struct window_layout *layout = &sample->layout;
    double timed = 0.5, conditionals = (double)subject_conditionals(layout->subject);
    for (size_t i = 0; i < layout->windows.count; i++) {
        const struct window *window = &layout->windows.items[i];
        uint64_t chunk = layout->chunks.items[window->place];
        timed += window_weight(layout, window) * selected_conditionals(layout->subject, chunk) *
                 TIMED_WINDOWS / conditionals;
        sample->chunk_uses[chunk] = timed >= 1 ? CHUNK_TIMED : CHUNK_MEASURED;
        timed -= timed >= 1;
    }
}

/* Of the later windows, the pass needs only those that show a costly branch anew. */
static void use_later_windows(struct run_sample *sample, bool uses_all)
{
    const struct window_layout *layout = &sample->layout;
    double threshold = costly_threshold(sample);
    uint64_t *shown = allocate(subject_site_count(layout->subject), sizeof *shown);
    size_t room = MOST_TELLING_WINDOWS;
    for (int is_later = 0; is_later < 2; is_later++)
        for (size_t i = 0; i < layout->windows.count; i++) {
            const struct window *window = &layout->windows.items[i];
            const struct site_count *counts = window->counts.items;
            uint8_t *use = &sample->chunk_uses[layout->chunks.items[window->place]];
            if ((*use == CHUNK_UNUSED) != is_later)
                continue;
            bool is_wanted = !is_later || uses_all;
            for (size_t k = 0; k < window->counts.count && !is_wanted && room > 0; k++)
                is_wanted = sample->estimates.sites[counts[k].site].value >= threshold &&
                            shown[counts[k].site] < TELLING_EXECUTIONS &&
                            counts[k].executed > shown[counts[k].site] / 4;
            for (size_t k = 0; k < window->counts.count && is_wanted; k++)
                shown[counts[k].site] += counts[k].executed;
            room -= is_later && is_wanted && room > 0;
            *use = MAX(*use, is_wanted ? CHUNK_MEASURED : CHUNK_UNUSED);
        }
    free(shown);
}

static bool simulate_round(struct run_sample *sample, struct window_simulator *simulator,
                           struct bough_error *error)
{
    if (!simulate_windows(simulator, &sample->layout, error))
        return false;
    estimate_misses(&sample->estimates, &sample->layout);
    return true;
}

static bool count_whole_run(struct run_sample *sample, struct window_simulator *simulator,
                            struct bough_error *error)
{
    const struct subject *subject = sample->layout.subject;
    /* The pass still takes each branch's contexts and cause from windows. */
    add_windows(sample);
    cut_evenly(&sample->layout, 4);
    uint64_t *site_misses = allocate(subject_site_count(subject), sizeof *site_misses);
    bool done = simulate_whole(simulator, &sample->layout, site_misses, error);
    take_whole_counts(&sample->estimates, &sample->layout, site_misses);
    free(site_misses);
    return done;
}

static bool simulate_rounds(struct run_sample *sample, struct subject *subject,
                            struct bough_error *error)
{
    struct window_simulator *simulator = simulator_create(subject, sample->chunk_misses);
    bool done = simulate_round(sample, simulator, error);
    lengthen_warm_up(simulator,
                     fmax(sample->estimates.total, 1) / (double)subject_conditionals(subject));
    if (done && is_whole_affordable(sample, simulator)) {
        done = count_whole_run(sample, simulator, error);
    } else {
        while (done && add_windows(sample))
            done = simulate_round(sample, simulator, error);
    }
    simulator_free(simulator);
    return done;
}

static void drop_windows(struct run_sample *sample)
{
    layout_free(&sample->layout);
    counter_free(&sample->counter);
    free(sample->estimates.sums);
    sample->estimates.sums = NULL;
}

bool take_sample(struct run_sample *sample, struct subject *subject, bool visits_all,
                 struct bough_error *error)
{
    if (!is_worth_sampling(subject))
        return true;
    if (!design_accepts(subject_core(subject), bough_reader_summary(subject->reader), subject->name,
                        error) ||
        !take_census(subject, BOUGH_INSTRUCTIONS, error))
        return false;
    lay_windows(&sample->layout, subject);
    sample->chunk_count = reader_chunk_count(subject->reader);
    sample->chunk_uses = allocate(sample->chunk_count, sizeof *sample->chunk_uses);
    sample->chunk_misses = allocate(sample->chunk_count, sizeof *sample->chunk_misses);
    use_first_windows(sample);
    if (!simulate_rounds(sample, subject, error))
        return false;
    use_later_windows(sample, visits_all || subject_is_cut(subject));
    if (!subject_is_cut(subject))
        drop_windows(sample);
    malloc_trim(0); /* The pass's threads could not reuse what the lanes' have freed. */
    return true;
}

static void count_again(struct run_sample *sample, const struct slice *slice)
{
    struct window_layout *layout = &sample->layout;
    struct window *windows = layout->windows.items;
    while (layout->chunks.items[windows[sample->counted_window].place] != slice->batch.chunk)
        counter_close(&sample->counter, layout->subject, &windows[sample->counted_window++]);
    uint32_t *misses = array_extend(&sample->misses, slice->batch.count + 1);
    size_t count = 0;
    for (uint32_t i = 0; i < slice->batch.count; i++) {
        misses[count] = i;
        count += slice->missed[i];
    }
    counter_take(&sample->counter, &slice->batch, misses, count);
}

static bool take_slice(void *context, const struct slice *slice)
{
    struct run_sample *sample = context;
    if (slice->missed && sample->layout.windows.count > 0)
        count_again(sample, slice);
    if (!slice->times)
        return true;
    if (sample->times.count == 0 || sample->timed_chunk != slice->batch.chunk)
        (void)array_push(&sample->times);
    sample->timed_chunk = slice->batch.chunk;
    struct window_time *time = &sample->times.items[sample->times.count - 1];
    time->ticks += (double)total_ticks(slice->times, slice->batch.count);
    time->instructions += (double)batch_distance(&slice->batch, slice->batch.count);
    return true;
}

static void finish(void *context)
{
    struct run_sample *sample = context;
    struct window_layout *layout = &sample->layout;
    if (layout->windows.count == 0)
        return;
    while (sample->counted_window < layout->windows.count)
        counter_close(&sample->counter, layout->subject,
                      &layout->windows.items[sample->counted_window++]);
    estimate_misses(&sample->estimates, layout);
    drop_windows(sample);
}

void sample_join(struct run_sample *sample, struct pass *pass)
{
    pass->chunk_uses = sample->chunk_uses;
    pass->chunk_misses = sample->chunk_misses;
    pass_add(pass, (struct consumer){NEEDS_CYCLES | BOUGH_INSTRUCTIONS, take_slice,
                                     .finish = finish, .context = sample});
}

/* From the differences between neighbours, like that of the misses. */
double sampled_cycles_error(const struct run_sample *sample)
{
    const struct window_time *times = sample->times.items;
    struct window_time all = {0};
    for (size_t i = 0; i < sample->times.count; i++) {
        all.ticks += times[i].ticks;
        all.instructions += times[i].instructions;
    }
    double variance = 0;
    for (size_t i = 1; i < sample->times.count; i++)
        variance += pow(times[i].ticks - times[i - 1].ticks -
                            (times[i].instructions - times[i - 1].instructions) * all.ticks /
                                all.instructions,
                        2) /
                    2;
    return all.ticks > 0 ? fmin(2 * sqrt(variance) / all.ticks + WARM_UP_DOUBT, 1) : 0;
}

void sample_free(struct run_sample *sample)
{
    drop_windows(sample);
    estimates_free(&sample->estimates);
    for (uint64_t chunk = 0; chunk < sample->chunk_count; chunk++)
        free(sample->chunk_misses[chunk]);
    free(sample->chunk_misses);
    free(sample->chunk_uses);
    free(sample->times.items);
    free(sample->misses.items);
    *sample = (struct run_sample){0};
}
