#include "analysis/phases/fuzzy.h"

#include "base/memory.h"

#include <math.h>

const char *bias_name(enum bias bias)
{
    static const char *const names[] = {"taken", "not-taken", "neither"};
    return names[bias];
}

struct grades grades_of(uint64_t taken, uint64_t length)
{
    uint64_t not_taken = length - taken, minority = MIN(taken, not_taken);
    return (struct grades){(double)(taken - minority) / (double)length,
                           (double)(not_taken - minority) / (double)length,
                           (double)(2 * minority) / (double)length};
}

double chance_of_change(double taken_share, uint64_t granularity)
{
    if (taken_share <= 0 || taken_share >= 1)
        return 0;
    /* Binomial weights relative to the mode's, outwards until they no longer count. */
    const double negligible = 1e-18, odds = taken_share / (1 - taken_share);
    uint64_t mode = MIN((uint64_t)(taken_share * (double)(granularity + 1)), granularity);
    double weights[3] = {0}, weight = 1;
    for (uint64_t taken = mode; taken <= granularity && weight > negligible; taken++) {
        weights[bias_of(taken, granularity)] += weight;
        weight *= odds * (double)(granularity - taken) / (double)(taken + 1);
    }
    weight = 1;
    for (uint64_t taken = mode; taken > 0 && weight > negligible; taken--) {
        weight *= (double)taken / (odds * (double)(granularity - taken + 1));
        weights[bias_of(taken - 1, granularity)] += weight;
    }
    double sum = weights[0] + weights[1] + weights[2];
    return 2 * (weights[0] * weights[1] + weights[0] * weights[2] + weights[1] * weights[2]) /
           (sum * sum);
}

static uint64_t minority(uint64_t taken, uint64_t length)
{
    return MIN(taken, length - taken);
}

void phase_run_add(struct phase_run *run, uint64_t taken, uint64_t granularity)
{
    enum bias bias = bias_of(taken, granularity);
    if (run->samples > 0 && bias != run->bias) {
        run->changes++;
        run->closed_minority += minority(run->phase_taken, run->phase_length);
        run->phase_length = run->phase_taken = 0;
    }
    run->bias = bias;
    run->samples++;
    run->taken += taken;
    run->phase_length += granularity;
    run->phase_taken += taken;
    run->longest = MAX(run->longest, run->phase_length);
}

void phase_totals_absorb(struct phase_totals *totals, struct phase_run *run, uint64_t granularity)
{
    uint64_t length = run->samples * granularity;
    totals->samples += run->samples;
    totals->changes += run->changes;
    totals->outside_longest += length - run->longest;
    totals->gain += minority(run->taken, length) - run->closed_minority -
                    minority(run->phase_taken, run->phase_length);
    if (run->samples > 1)
        totals->chance_changes +=
            (double)(run->samples - 1) *
            chance_of_change((double)run->taken / (double)length, granularity);
    *run = (struct phase_run){0};
}
