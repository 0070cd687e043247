/* A site's executions are known exactly, so only its miss rate is estimated: the weighted ratio of
 * Hajek, with the usual variance of a ratio. */
#include "analysis/profile/sampling.h"

#include "trace/batch.h"

#include <math.h>

static void add_squares(struct ratio_sums *sums, double count, double amount, double factor)
{
    sums->count_squares += factor * count * count;
    sums->amount_squares += factor * amount * amount;
    sums->products += factor * count * amount;
}

static void add_sums(struct ratio_sums *sums, double count, double amount, double weight)
{
    sums->count += weight * count;
    sums->amount += weight * amount;
    sums->seen_count += count;
    sums->seen_amount += amount;
}

/* `unseen` is the share of what the window stands for that was not simulated. */
static void add_to_run(struct run_sums *run, double count, double amount, double weight,
                       double unseen)
{
    if (amount == 0)
        return;
    add_sums(&run->sums, count, amount, weight);
    if (run->windows++ > 0)
        add_squares(&run->sums, weight * count - run->last_count,
                    weight * amount - run->last_amount, unseen / 2);
    run->last_count = weight * count;
    run->last_amount = weight * amount;
}

void window_tally_close(struct window_tally *tally)
{
    double misses = 0, events = 0;
    for (size_t i = 0; i < tally->met.count; i++)
        events += tally->open.items[tally->met.items[i]].executed;
    /* It also stands for its own warm-up. */
    double weight = events ? tally->plan->weights[tally->chunk] * tally->events / events : 0;
    for (size_t i = 0; i < tally->met.count; i++) {
        uint32_t site = tally->met.items[i];
        struct window_counts *open = &tally->open.items[site];
        struct ratio_sums *sums = &array_extend(&tally->sites, site + 1)[site];
        add_sums(sums, open->misses, open->executed, weight);
        add_squares(sums, open->misses, open->executed, weight * (weight - 1));
        misses += open->misses;
        *open = (struct window_counts){0};
    }
    add_to_run(&tally->misses, misses, events, weight, weight ? 1 - 1 / weight : 0);
    add_to_run(&tally->cycles, tally->ticks / TICKS_PER_CYCLE, tally->timed_instructions, 1, 1);
    tally->met.count = 0;
    tally->events = tally->ticks = tally->timed_instructions = 0;
}

void window_tally_take(struct window_tally *tally, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    if (batch->chunk != tally->chunk)
        window_tally_close(tally);
    tally->chunk = batch->chunk;
    tally->events += (double)batch->count;
    if (!slice->missed)
        return;
    struct window_counts *open = array_extend(&tally->open, batch->site_count);
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t site = bough_event_site(batch->events[i]);
        if (__builtin_expect(open[site].executed++ == 0, 0))
            *array_push(&tally->met) = site;
        open[site].misses += slice->missed[i];
    }
    if (!slice->times)
        return;
    tally->ticks += (double)total_ticks(slice->times, batch->count);
    tally->timed_instructions += (double)batch_distance(batch, batch->count);
}

void window_tally_free(struct window_tally *tally)
{
    free(tally->open.items);
    free(tally->met.items);
    free(tally->sites.items);
    *tally = (struct window_tally){0};
}

static double residual_squares(const struct ratio_sums *sums)
{
    double rate = sums->count / sums->amount;
    return fmax(
        sums->count_squares - 2 * rate * sums->products + rate * rate * sums->amount_squares, 0);
}

double run_error(const struct window_tally *tally, const struct run_sums *run)
{
    const struct ratio_sums *sums = &run->sums;
    return sums->count > 0
               ? fmin(2 * sqrt(residual_squares(sums)) / sums->count + tally->plan->doubt, 1)
               : 0;
}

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

static struct estimate estimate_site(const struct ratio_sums *sums, double executed,
                                     struct bounds bounds, double doubt)
{
    /* The executions that it takes to outweigh the guess. */
    enum { GUESS_WEIGHT = 24 };
    double unseen = executed - sums->seen_amount, least = fmax(bounds.least, sums->seen_count);
    double trust = sums->seen_amount / (sums->seen_amount + GUESS_WEIGHT);
    /* If its windows stand for far fewer executions than it has, the rest are mostly in chunks that
     * had little chance, because they are regular. Those are missed less. */
    double expansion = sums->amount ? executed / sums->amount : 0;
    double value = sums->count * fmin(expansion, sqrt(2 * expansion));
    double discount = sums->count * expansion - value;
    value = trust * value + (1 - trust) * (sums->seen_count + bounds.likely * unseen / executed);
    double most = fmax(fmin(bounds.most, sums->seen_count + unseen), least), error = INFINITY;
    value = fmin(fmax(value, least), most);
    if (sums->amount > 0) {
        /* Student's quantile, closely enough, for as many windows as the site really has. */
        double freedom = fmax(sums->amount * sums->amount / fmax(sums->amount_squares, 1) - 1, 0.5);
        double quantile = 1.96 + 2.4 / freedom + 3 / (freedom * freedom),
               scale = unseen / sums->seen_amount;
        /* However alike its windows are, a count is at least as uncertain as Poisson's. */
        double deviation = fmax(sqrt(residual_squares(sums)) * executed / sums->amount,
                                scale * sqrt(sums->seen_count + 2));
        error = quantile * deviation + doubt * value + discount;
    }
    return (struct estimate){value,
                             fmin(error, fmax(value - bounds.least, fmax(bounds.most - value, 0)))};
}

struct estimate *estimate_misses(const struct window_tally *tally, const struct subject *subject)
{
    static const struct ratio_sums unseen;
    uint32_t count = subject_site_count(subject),
             threads = bough_reader_summary(subject->reader)->threads;
    struct estimate *estimates = allocate(count, sizeof *estimates);
    for (uint32_t site = 0; site < count; site++) {
        struct bough_counts all = subject->census.counts[site];
        struct bounds bounds = bounds_of(subject_site(subject, site), all, threads);
        /* In a region, it may have been met before. */
        bounds.least *= !subject_is_cut(subject);
        if (bounds.most > 0)
            estimates[site] =
                estimate_site(site < tally->sites.count ? &tally->sites.items[site] : &unseen,
                              (double)all.executed, bounds, tally->plan->doubt);
    }
    return estimates;
}
