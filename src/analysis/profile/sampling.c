#include "analysis/profile/sampling.h"

#include "trace/batch.h"

#include <math.h>

/* In conditional branches. */
enum { LONGEST_WHOLE_RUN = 24000000 };

static int knob(const char *name, int otherwise)
{
    return getenv(name) ? atoi(getenv(name)) : otherwise;
}

static uint64_t selected_conditionals(const struct subject *subject, uint64_t chunk)
{
    const struct census *census = &subject->census;
    if (!subject_is_cut(subject))
        return bough_reader_chunk(subject->reader, chunk)->conditionals;
    return chunk < census->chunk_conditionals.count ? census->chunk_conditionals.items[chunk] : 0;
}

uint8_t *choose_windows(const struct subject *subject, unsigned round)
{
    if (subject_conditionals(subject) <= LONGEST_WHOLE_RUN)
        return NULL;
    chunk_list chunks = list_chunks(subject);
    size_t count = 0, all = 0;
    for (size_t i = 0; i < chunks.count; i++)
        if (selected_conditionals(subject, chunks.items[i]) > 0)
            chunks.items[count++] = chunks.items[i];
    while (bough_reader_chunk(subject->reader, all))
        all++;
    size_t warm = knob("WARM", 1), measured = knob("MEAS", 1),
           strata = (size_t)knob("STRATA", 100) << round;
    uint8_t *uses = strata * (warm + measured) < count ? allocate(all, 1) : NULL;
    for (size_t i = 0; uses && i < strata; i++) {
        size_t first = i * count / strata, size = (i + 1) * count / strata - first;
        size_t start = first + (hash_bytes(&i, sizeof i) >> 32) % size;
        for (size_t k = start - MIN(start, warm); k < MIN(start + measured, count); k++)
            uses[chunks.items[k]] = MAX(uses[chunks.items[k]],
                                        k < start                                 ? CHUNK_WARMS
                                        : k == start && i % knob("TIMED", 2) == 0 ? CHUNK_TIMED
                                                                                  : CHUNK_MEASURED);
    }
    free(chunks.items);
    return uses;
}

void ratio_sums_add(struct ratio_sums *sums, double count, double amount)
{
    sums->count += count;
    sums->amount += amount;
    sums->count_squares += count * count;
    sums->amount_squares += amount * amount;
    sums->products += count * amount;
    sums->windows += amount > 0;
}

double ratio_error(const struct ratio_sums *sums, double whole)
{
    if (sums->windows < 2)
        return INFINITY;
    double rate = sums->count / sums->amount, windows = sums->windows;
    double squares =
        sums->count_squares - 2 * rate * sums->products + rate * rate * sums->amount_squares;
    double variance =
        fmax(squares, sums->count) * windows / (windows - 1) * fmax(1 - sums->amount / whole, 0);
    /* Student's quantile, closely enough. Windows with little of the amount count for little. */
    double freedom = fmax(sums->amount * sums->amount / sums->amount_squares - 1, 0.5);
    return (1.96 + 2.4 / freedom + 3 / (freedom * freedom)) * sqrt(variance) * whole / sums->amount;
}

double ratio_share_error(const struct ratio_sums *sums, double whole)
{
    return sums->count > 0
               ? fmin(ratio_error(sums, whole) / (sums->count * whole / sums->amount), 1)
               : 0;
}

void window_tally_close(struct window_tally *tally)
{
    double misses = 0, events = 0;
    for (size_t i = 0; i < tally->met.count; i++) {
        uint32_t site = tally->met.items[i];
        struct window_counts *open = &tally->open.items[site];
        ratio_sums_add(&array_extend(&tally->sites, site + 1)[site], open->misses, open->executed);
        misses += open->misses;
        events += open->executed;
        *open = (struct window_counts){0};
    }
    ratio_sums_add(&tally->misses, misses, events);
    ratio_sums_add(&tally->cycles, tally->open_ticks / TICKS_PER_CYCLE, tally->open_instructions);
    tally->met.count = 0;
    tally->open_ticks = tally->open_instructions = 0;
}

void window_tally_take(struct window_tally *tally, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    if (!slice->missed)
        return;
    if (slice->window != tally->window)
        window_tally_close(tally);
    tally->window = slice->window;
    struct window_counts *open = array_extend(&tally->open, batch->site_count);
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t site = bough_event_site(batch->events[i]);
        if (__builtin_expect(open[site].executed++ == 0, 0))
            *array_push(&tally->met) = site;
        open[site].misses += slice->missed[i];
    }
    if (!slice->times)
        return;
    tally->open_ticks += (double)total_ticks(slice->times, batch->count);
    tally->open_instructions += (double)batch_distance(batch, batch->count);
}

void window_tally_free(struct window_tally *tally)
{
    free(tally->open.items);
    free(tally->met.items);
    free(tally->sites.items);
}

/* What a site's exact counts allow: a miss when it is first met, and for a conditional no more than
 * two for each time that it goes its rarer way. */
static double most_misses(const struct bough_site *site, struct bough_counts counts,
                          uint32_t threads)
{
    if (!site_is_conditional(site))
        return site->flags & BOUGH_INDIRECT && !site_is_mark(site) ? (double)counts.executed : 0;
    uint64_t rarer = MIN(counts.taken, counts.executed - counts.taken);
    return (double)MIN(counts.executed, 2 * rarer + (counts.taken > 0 ? threads : 0));
}

struct estimate *estimate_misses(const struct window_tally *tally, const struct subject *subject)
{
    uint32_t count = subject_site_count(subject),
             threads = bough_reader_summary(subject->reader)->threads;
    struct estimate *estimates = allocate(count, sizeof *estimates);
    for (uint32_t site = 0; site < count; site++) {
        struct bough_counts all = subject->census.counts[site];
        struct ratio_sums sums =
            site < tally->sites.count ? tally->sites.items[site] : (struct ratio_sums){0};
        double most = most_misses(subject_site(subject, site), all, threads);
        double value =
            sums.amount ? fmin(sums.count * (double)all.executed / sums.amount, most) : 0;
        estimates[site] = (struct estimate){
            value, fmin(ratio_error(&sums, (double)all.executed), fmax(value, most - value))};
    }
    return estimates;
}
