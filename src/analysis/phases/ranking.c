#include "analysis/phases/ranking.h"

/* The keys are copied out, so that sorting does not chase pointers. */
struct ranked {
    uint64_t gain, changes, samples;
    uint32_t site;
};

static int by_gain(const void *left, const void *right, void *subject)
{
    const struct ranked *x = left, *y = right;
    if (x->gain != y->gain)
        return x->gain > y->gain ? -1 : 1;
    if (x->changes != y->changes)
        return x->changes > y->changes ? -1 : 1;
    if (x->samples != y->samples)
        return x->samples > y->samples ? -1 : 1;
    return subject_compare_sites(subject, x->site, y->site);
}

struct eligible_branches rank_eligible(struct subject *subject, const struct sampler *sampler,
                                       size_t granularity)
{
    struct eligible_branches eligible = {0};
    struct ranked *ranked = allocate(sampler->sites.count, sizeof *ranked);
    size_t count = 0;
    for (uint32_t site = 0; site < sampler->sites.count; site++) {
        const struct phase_totals *totals = sampler_totals(sampler, site, granularity);
        if (totals && subject_selects(subject, site)) {
            ranked[count++] = (struct ranked){totals->gain, totals->changes, totals->samples, site};
            eligible.phased += totals->changes > 0;
        }
    }
    qsort_r(ranked, count, sizeof *ranked, by_gain, subject);
    for (size_t i = 0; i < count; i++)
        *array_push(&eligible.sites) = ranked[i].site;
    free(ranked);
    return eligible;
}
