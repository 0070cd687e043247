/* A site's executions are known exactly, so only its miss rate outside the windows is estimated:
 * the weighted ratio of Hajek. A stratum has one window, so its variance is judged by how that
 * differs from its neighbours. */
#include "analysis/sampling/estimates.h"

#include "trace/catalog.h"

#include <math.h>

/* What a site's exact counts allow. Each way costs a miss when it is first taken, and a conditional
 * no more than two for each time that it goes its rarer way. */
struct bounds {
    double least, most;
    /* With nothing else to go by. A busy branch that the windows missed is in a regular stretch,
     * and is soon learnt. */
    double likely;
};

static struct bounds bounds_of(const struct bough_site *site, struct bough_counts counts,
                               uint32_t threads)
{
    double executed = (double)counts.executed, taken = (double)counts.taken,
           rarer = fmin(taken, executed - taken);
    if (site_is_select(site))
        return (struct bounds){0};
    if (site_is_conditional(site))
        return (struct bounds){taken > 0, fmin(executed, 2 * rarer + (taken > 0 ? threads : 0)),
                               (taken > 0) + fmin(rarer / 3, 4 * sqrt(rarer))};
    if (!(site->flags & BOUGH_INDIRECT) || site_is_mark(site) || executed == 0)
        return (struct bounds){0};
    double first = site->kind != BOUGH_RETURN;
    return (struct bounds){first, executed, first};
}

bool needs_windows(const struct subject *subject, uint32_t site)
{
    const struct bough_site *entry = subject_site(subject, site);
    struct bough_counts counts = subject->census.counts[site];
    return bounds_of(entry, counts, 0).most > 0;
}

/* As many equal windows as would tell as much of the site. */
static double effective_windows(const struct window_sums *sums)
{
    return sums->executed * sums->executed / fmax(sums->executed_squares, 1);
}

/* A window counts for the other chunks of its stratum, and a little if there are none. Its own
 * misses are known, and must not be scaled. */
static double unseen_rate(const struct window_sums *sums)
{
    const double own_share = 0.98;
    return (sums->misses - own_share * sums->seen_misses) /
           (sums->executed - own_share * sums->seen_executed);
}

/* A few windows may agree by chance. Returns seldom have anything to hide. */
static double hidden_rate(const struct bough_site *site, const struct window_sums *sums,
                          double highest_rate)
{
    return (site->kind == BOUGH_RETURN ? 0.02 : 0.15) * highest_rate /
           fmax(effective_windows(sums), 1);
}

static struct estimate estimate_site(const struct window_sums *sums, double executed,
                                     struct bounds bounds)
{
    /* The executions that it takes to outweigh the guess. */
    enum { GUESS_WEIGHT = 24 };
    double unseen = fmax(executed - sums->seen_executed, 0),
           least = fmax(bounds.least, sums->seen_misses);
    double trust = sums->seen_executed / (sums->seen_executed + GUESS_WEIGHT);
    /* If its windows stand for far fewer executions than it has, the rest are mostly in chunks that
     * had little chance, because they are regular. Those are missed less. */
    double expansion = sums->executed ? executed / sums->executed : 0;
    double rest = sums->executed ? unseen_rate(sums) * unseen : 0;
    double discount = expansion > 2 ? rest * (1 - sqrt(2 / expansion)) : 0;
    double value = sums->seen_misses + rest - discount;
    value = trust * value + (1 - trust) * (sums->seen_misses + bounds.likely * unseen / executed);
    double most = fmax(fmin(bounds.most, sums->seen_misses + unseen), least), error = INFINITY;
    value = fmin(fmax(value, least), most);
    if (sums->executed > 0) {
        /* Student's quantile, closely enough, for as many windows as the site really has. */
        double freedom = fmax(effective_windows(sums) - 1, 0.5);
        double quantile = 1.96 + 2.4 / freedom + 3 / (freedom * freedom),
               scale = unseen / sums->seen_executed;
        /* However alike its windows are, a count is at least as uncertain as Poisson's. */
        double deviation =
            fmax(sqrt(sums->variance) * expansion, scale * sqrt(sums->seen_misses + 2));
        error = hypot(quantile * deviation, 2 * sums->hidden_rate * sqrt(sums->executed_squares)) +
                WARM_UP_DOUBT * value + discount;
    }
    return (struct estimate){value,
                             fmin(error, fmax(value - bounds.least, fmax(bounds.most - value, 0)))};
}

/* What a squared difference from each neighbour adds to the variance, for a window's stratum. */
static double difference_weight(const struct window_layout *layout, size_t index)
{
    const struct window *window = &layout->windows.items[index];
    double chance = chance_between(layout, window->first, window->end);
    return chance * (chance - window_chance(layout, window)) / 4;
}

/* A site's misses beyond its rate, for each unit of chance. */
static double residual(const struct window_layout *layout, const struct window *window,
                       const struct site_count *count, const struct window_sums *sums)
{
    return (count->misses - count->executed * unseen_rate(sums)) / window_chance(layout, window);
}

/* Passes each site's squared difference between each window and the next. */
static void compare_neighbours(const struct window_layout *layout, const struct window_sums *sums,
                               void (*take)(void *context, size_t earlier, uint32_t site,
                                            double square),
                               void *context)
{
    double *differences = allocate(subject_site_count(layout->subject), sizeof *differences);
    for (size_t i = 0; i + 1 < layout->windows.count; i++) {
        const struct window *pair = &layout->windows.items[i];
        for (int side = 0; side < 2; side++)
            for (size_t k = 0; k < pair[side].counts.count; k++) {
                const struct site_count *count = &pair[side].counts.items[k];
                differences[count->site] =
                    residual(layout, &pair[side], count, &sums[count->site]) -
                    differences[count->site];
            }
        for (int side = 0; side < 2; side++)
            for (size_t k = 0; k < pair[side].counts.count; k++) {
                uint32_t site = pair[side].counts.items[k].site;
                take(context, i, site, differences[site] * differences[site]);
                differences[site] = 0;
            }
    }
    free(differences);
}

struct variance_sums {
    const double *weights; /* By window; see difference_weight. */
    struct window_sums *by_site;
    const double *importances;
    double *by_window;
};

static double *difference_weights(const struct window_layout *layout)
{
    double *weights = allocate(layout->windows.count, sizeof *weights);
    for (size_t i = 0; i < layout->windows.count; i++)
        weights[i] = difference_weight(layout, i);
    /* The ends have one neighbour. */
    weights[0] *= 2;
    weights[layout->windows.count - 1] *= 2;
    return weights;
}

static void add_to_site(void *context, size_t earlier, uint32_t site, double square)
{
    struct variance_sums *sums = context;
    sums->by_site[site].variance += square * (sums->weights[earlier] + sums->weights[earlier + 1]);
}

static void add_to_windows(void *context, size_t earlier, uint32_t site, double square)
{
    struct variance_sums *sums = context;
    for (size_t i = earlier; i < earlier + 2; i++)
        sums->by_window[i] += square * sums->importances[site] * sums->weights[i];
}

double *variances_by_window(const struct run_estimates *estimates,
                            const struct window_layout *layout, const double *importances)
{
    double *weights = difference_weights(layout),
           *variances = allocate(layout->windows.count, sizeof *variances);
    compare_neighbours(layout, estimates->sums, add_to_windows,
                       &(struct variance_sums){weights, NULL, importances, variances});
    for (size_t i = 0; i < layout->windows.count; i++) {
        const struct window *window = &layout->windows.items[i];
        double weight = window_weight(layout, window);
        for (size_t k = 0; k < window->counts.count; k++) {
            struct site_count count = window->counts.items[k];
            double hidden = estimates->sums[count.site].hidden_rate * count.executed;
            variances[i] += importances[count.site] * weight * (weight - 1) * hidden * hidden;
        }
    }
    free(weights);
    return variances;
}

/* Sites' errors are not independent, so the total's comes from the windows' totals. */
static double total_variance(const struct window_layout *layout, const struct window_sums *sums,
                             const double *weights)
{
    double variance = 0, last = 0;
    for (size_t i = 0; i < layout->windows.count; i++) {
        const struct window *window = &layout->windows.items[i];
        double total = 0;
        for (size_t k = 0; k < window->counts.count; k++)
            total += residual(layout, window, &window->counts.items[k],
                              &sums[window->counts.items[k].site]);
        variance += i > 0 ? (total - last) * (total - last) * (weights[i - 1] + weights[i]) : 0;
        last = total;
    }
    return variance;
}

static void add_window(struct window_sums *sums, const struct window *window, double weight)
{
    for (size_t k = 0; k < window->counts.count; k++) {
        struct site_count count = window->counts.items[k];
        struct window_sums *site = &sums[count.site];
        site->misses += weight * count.misses;
        site->executed += weight * count.executed;
        site->seen_misses += count.misses;
        site->seen_executed += count.executed;
        site->executed_squares += weight * (weight - 1) * count.executed * count.executed;
    }
}

void estimate_misses(struct run_estimates *estimates, const struct window_layout *layout)
{
    const struct subject *subject = layout->subject;
    uint32_t count = subject_site_count(subject),
             threads = bough_reader_summary(subject->reader)->threads;
    estimates_free(estimates);
    struct window_sums *sums = estimates->sums = allocate(count, sizeof *sums);
    double seen = 0, events = 0, total = 0, *weights = difference_weights(layout);
    for (size_t i = 0; i < layout->windows.count; i++) {
        const struct window *window = &layout->windows.items[i];
        add_window(sums, window, window_weight(layout, window));
        seen += (double)window->events;
    }
    compare_neighbours(layout, sums, add_to_site,
                       &(struct variance_sums){.weights = weights, .by_site = sums});
    estimates->sites = allocate(count, sizeof *estimates->sites);
    for (uint32_t site = 0; site < count; site++) {
        struct bough_counts all = subject->census.counts[site];
        struct bounds bounds = bounds_of(subject_site(subject, site), all, threads);
        /* In a region, it may have been met before. */
        bounds.least *= !subject_is_cut(subject);
        events += (double)all.executed;
        if (bounds.most == 0)
            continue;
        sums[site].hidden_rate = hidden_rate(subject_site(subject, site), &sums[site],
                                             bounds.most / (double)all.executed);
        estimates->sites[site] = estimate_site(&sums[site], (double)all.executed, bounds);
        total += estimates->sites[site].value;
    }
    estimates->error =
        total > 0 ? fmin(2 * sqrt(total_variance(layout, sums, weights)) / total + WARM_UP_DOUBT, 1)
                  : 0;
    estimates->total = total;
    estimates->windows = layout->windows.count;
    estimates->simulated_share = seen / events;
    free(weights);
}

/* The lanes start without the run's past, and a predictor never quite forgets how it started. */
void take_whole_counts(struct run_estimates *estimates, const struct window_layout *layout,
                       const uint64_t *site_misses)
{
    const double total_doubt = 0.02;
    estimates->total = 0;
    for (uint32_t site = 0; site < subject_site_count(layout->subject); site++) {
        double misses = (double)site_misses[site];
        estimates->sites[site] =
            (struct estimate){misses, WARM_UP_DOUBT * misses + 2 * sqrt(misses)};
        estimates->total += misses;
    }
    estimates->error = total_doubt;
    estimates->windows = layout->windows.count;
    estimates->simulated_share = 1;
}

void estimates_free(struct run_estimates *estimates)
{
    free(estimates->sites);
    free(estimates->sums);
    *estimates = (struct run_estimates){0};
}
