#include "analysis/causes/pattern.h"

#include "analysis/phases/fuzzy.h"

#include <math.h>
#include <string.h>

enum {
    /* Own-history predictors see a long history in this many stretches of this many outcomes. */
    STRETCHES = 2,
    STRETCH = 1 << 16,
    SHORT_HISTORY = 4,
    MEDIUM_HISTORY = 10,
    LONG_HISTORY = 32,
    LONGEST_HISTORY = 64,
    TABLE_BITS = 18,
    PERIOD_PROBES = 3,
};

struct sample_counts {
    uint8_t taken, missed;
};

static struct sample_counts *count_samples(const struct history *history, size_t count)
{
    struct sample_counts *samples = allocate(count, sizeof *samples);
    for (size_t sample = 0; sample < count; sample++) {
        unsigned taken = 0, missed = 0;
        for (size_t i = sample * PATTERN_GRANULARITY; i < (sample + 1) * PATTERN_GRANULARITY; i++) {
            taken += history_taken(history, i);
            missed += history_missed(history, i);
        }
        samples[sample] = (struct sample_counts){(uint8_t)taken, (uint8_t)missed};
    }
    return samples;
}

static void find_changes(struct pattern *pattern, const struct sample_counts *samples, size_t count)
{
    uint64_t misses = 0, near_misses = 0, near_samples = 0;
    for (size_t i = 0; i < count; i++) {
        enum bias bias = bias_of(samples[i].taken, PATTERN_GRANULARITY);
        bool begins = i > 0 && bias != bias_of(samples[i - 1].taken, PATTERN_GRANULARITY);
        bool ends = i + 1 < count && bias != bias_of(samples[i + 1].taken, PATTERN_GRANULARITY);
        /* A mixed sample between opposite phases is one change, not two. */
        bool completes_crossing =
            begins && i > 1 && bias != BIAS_NEITHER &&
            bias_of(samples[i - 1].taken, PATTERN_GRANULARITY) == BIAS_NEITHER &&
            bias_of(samples[i - 2].taken, PATTERN_GRANULARITY) ==
                (bias == BIAS_TAKEN ? BIAS_NOT_TAKEN : BIAS_TAKEN);
        if (begins && !completes_crossing && pattern->changes++ == 0)
            pattern->first_change = (double)i / (double)count;
        misses += samples[i].missed;
        near_misses += begins || ends ? samples[i].missed : 0;
        near_samples += begins || ends;
    }
    pattern->misses_at_changes = (double)near_misses / (double)MAX(misses, 1);
    pattern->time_at_changes = (double)near_samples / (double)count;
}

/* Labels flicker by chance around a threshold, so the test is Pearson's, on the samples' counts. */
static void measure_dispersion(struct pattern *pattern, const struct sample_counts *samples,
                               size_t count)
{
    double taken = 0, squares = 0, local_minority = 0;
    for (size_t i = 0; i < count; i++) {
        taken += samples[i].taken;
        squares += samples[i].taken * samples[i].taken;
        local_minority += (double)MIN(samples[i].taken, PATTERN_GRANULARITY - samples[i].taken);
    }
    double total = (double)(count * PATTERN_GRANULARITY), share = taken / total,
           freedom = (double)count - 1;
    pattern->minority = MIN(share, 1 - share);
    pattern->local_minority = local_minority / total;
    if (pattern->minority == 0)
        return;
    double chi_squared = (squares - taken * taken / (double)count) /
                         ((double)PATTERN_GRANULARITY * share * (1 - share));
    if (chi_squared > freedom + 6 * sqrt(2 * freedom) + 12)
        pattern->phase_strength = (chi_squared - freedom) / total;
}

/* The miss rate of two-bit counters chosen by the last `depth` outcomes, over the second half: the
 * first is for learning. A context not met before predicts the usual way. */
static double history_misses(const uint8_t *outcomes, size_t count, unsigned depth, bool usual)
{
    unsigned bits = MIN(MIN(depth, TABLE_BITS), 3 + (unsigned)log2((double)count));
    uint8_t *counters = memset(allocate((size_t)1 << bits, 1), usual ? 2 : 1, (size_t)1 << bits);
    uint64_t recent = 0, misses = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t context = recent << (64 - depth);
        if (depth > bits)
            context = (context ^ context >> 31) * 0x9e3779b97f4a7c15;
        uint8_t *counter = &counters[context >> (64 - bits)];
        misses += (i >= count / 2) & (*counter >> 1 != outcomes[i]);
        *counter += (outcomes[i] & (*counter < 3)) - (!outcomes[i] & (*counter > 0));
        recent = recent << 1 | outcomes[i];
    }
    free(counters);
    size_t scored = count - count / 2;
    return (double)misses / (double)scored;
}

/* The least distance at which the outcomes from `start` on repeat, for as long again or more. */
static uint32_t period_from(const uint8_t *outcomes, size_t count)
{
    enum { PROBE = 256, MOST_TRIES = 64 };
    size_t period = 0;
    for (int tries = 0; tries < MOST_TRIES && period + 1 + PROBE <= count; tries++) {
        const uint8_t *found = memmem(outcomes + period + 1, count - period - 1, outcomes, PROBE);
        if (!found)
            break;
        period = (size_t)(found - outcomes);
        size_t span = MAX(period, 4 * PROBE);
        if (period + span <= count && memcmp(outcomes, found, span) == 0 &&
            memchr(outcomes, !outcomes[0], period))
            return (uint32_t)period;
    }
    return 0;
}

static void measure_repetition(struct pattern *pattern, const struct history *history)
{
    size_t count = MIN(history->count, (size_t)STRETCHES * STRETCH), taken = 0;
    uint8_t *outcomes = allocate(count, 1);
    for (size_t i = 0; i < count; i++) {
        size_t skipped = (history->count - count) / (STRETCHES - 1) * (i / STRETCH);
        taken += outcomes[i] = history_taken(history, i + skipped);
    }
    bool usual = 2 * taken >= count;
    size_t rare = 0, lone = 0;
    for (size_t i = 1; i < count; i++) {
        rare += outcomes[i] != usual;
        lone += outcomes[i] != usual && outcomes[i - 1] == usual;
    }
    pattern->lone_minority = (double)lone / (double)MAX(rare, 1);

    /* Outcomes that are mostly alike say less, so it takes more of them to know the place. */
    const unsigned depths[] = {MEDIUM_HISTORY, 5 * rare < count ? LONGEST_HISTORY : LONG_HISTORY};
    double best = pattern->short_history_misses =
        history_misses(outcomes, count, SHORT_HISTORY, usual);
    for (size_t i = 0; i < COUNT_OF(depths) && best > 0; i++)
        best = fmin(best, history_misses(outcomes, count, depths[i], usual));
    pattern->own_history_misses = best;
    for (size_t i = 0; i < PERIOD_PROBES && !pattern->period; i++) {
        size_t start = count * i / (PERIOD_PROBES + 2);
        pattern->period = period_from(outcomes + start, count - start);
    }
    free(outcomes);
}

struct pattern find_pattern(const struct history *history, struct timeline *timeline)
{
    struct pattern pattern = {0};
    size_t count = history->count / PATTERN_GRANULARITY;
    struct sample_counts *samples = count_samples(history, count);
    for (size_t i = 0; i < count; i++)
        timeline_add(timeline, (double)samples[i].taken / PATTERN_GRANULARITY,
                     (double)samples[i].missed / PATTERN_GRANULARITY);
    find_changes(&pattern, samples, count);
    measure_dispersion(&pattern, samples, count);
    free(samples);
    if (pattern.minority > 0)
        measure_repetition(&pattern, history);
    return pattern;
}
