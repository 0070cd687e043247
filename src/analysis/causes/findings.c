#include "analysis/causes/findings.h"

#include "analysis/clock.h"
#include "trace/catalog.h"

#include <math.h>

/* A hot branch is at least one in this many of the run's conditionals. */
enum { HOT_RARITY = 200 };

static uint64_t worth_in_misses(const struct finding *finding)
{
    enum { USUAL_MISS_CYCLES = 20 };
    return finding->is_needless_select ? (uint64_t)finding->saving / USUAL_MISS_CYCLES
                                       : finding->mispredicts;
}

static struct what_if trial_of(const struct findings *findings)
{
    return (struct what_if){&findings->evidence.timed, design_cpu(findings->subject->core),
                            timed_penalty(findings->subject)};
}

/* A branch must win clearly, as it is the one that suffers if the data changes. */
static void try_as_branch(const struct findings *findings, struct finding *finding)
{
    enum { SAVING_RARITY = 200 };
    if (!findings->profile.is_timed ||
        finding->executed < subject_conditionals(findings->subject) / HOT_RARITY)
        return;
    struct what_if trial = trial_of(findings);
    double each = saving_if_branched(&trial, finding->site);
    finding->is_needless_select = each >= 1 && each * (double)finding->executed * SAVING_RARITY >=
                                                   findings->profile.run_cycles;
    finding->saving = finding->is_needless_select ? each * (double)finding->executed : 0;
}

static int by_cost(const void *left, const void *right, void *subject)
{
    const struct finding *a = left, *b = right;
    if (worth_in_misses(a) != worth_in_misses(b))
        return worth_in_misses(a) > worth_in_misses(b) ? -1 : 1;
    if (a->executed != b->executed)
        return a->executed > b->executed ? -1 : 1;
    return subject_compare_sites(subject, a->site, b->site);
}

static void add_source_branch(struct findings *findings, uint32_t original)
{
    const struct cost_profile *profile = &findings->profile;
    static const struct verdict blank;
    struct finding finding = {.site = NO_SITE, .verdict = &blank};
    for (uint32_t site = original; site != NO_SITE;
         site = findings->judge.copies.sites[site].next) {
        if (!subject_selects(findings->subject, site))
            continue;
        finding.copies++;
        finding.executed += findings->judge.counts[site].executed;
        finding.taken += findings->judge.counts[site].taken;
        finding.mispredicts += site_misses(profile, site);
        finding.error = hypot(finding.error, profile->misses[site].error);
        finding.cycles +=
            site_misses(profile, site) ? site_costs(profile, site).of[METRIC_MISPREDICTION] : 0;
        if (finding.site == NO_SITE ||
            site_misses(profile, site) > site_misses(profile, finding.site))
            finding.site = site;
    }
    if (finding.site == NO_SITE)
        return;
    if (site_is_select(subject_site(findings->subject, finding.site)))
        try_as_branch(findings, &finding);
    else if (site_is_conditional(subject_site(findings->subject, original)))
        findings->conditionals += finding.executed;
    *array_push(&findings->list) = finding;
    findings->mispredicts += finding.mispredicts;
}

static void rank(struct findings *findings)
{
    for (uint32_t site = 0; site < findings->profile.site_count; site++)
        if (findings->judge.copies.sites[site].original == site &&
            profile_scores(&findings->profile, site))
            add_source_branch(findings, site);
    if (findings->list.items)
        qsort_r(findings->list.items, findings->list.count, sizeof(struct finding), by_cost,
                findings->subject);
}

bool is_hot_and_learnt(const struct findings *findings, const struct finding *finding)
{
    uint64_t minority = MIN(finding->taken, finding->executed - finding->taken);
    return !site_is_select(subject_site(findings->subject, finding->site)) &&
           minority >= finding->executed / 16 && finding->mispredicts < minority &&
           finding->executed >= subject_conditionals(findings->subject) / HOT_RARITY;
}

/* Timing the run again is too slow for each of a large program's cheap branches. */
static void find_savings(const struct findings *findings, struct finding *finding)
{
    enum { MOST_COPIES = 32, TRIED_RARITY = 1000 };
    struct subject *subject = findings->subject;
    finding->saving = finding->cycles;
    finding->branchless_saving = NAN;
    if (!findings->profile.is_timed || finding->mispredicts * TRIED_RARITY < findings->mispredicts)
        return;
    const struct copy *copies = findings->judge.copies.sites;
    uint32_t sites[MOST_COPIES];
    size_t count = 0;
    for (uint32_t site = copies[finding->site].original; site != NO_SITE && count < MOST_COPIES;
         site = copies[site].next)
        if (site_misses(&findings->profile, site) > 0)
            sites[count++] = site;
    struct what_if trial = trial_of(findings);
    double each = saving_if_predicted(&trial, sites, count);
    finding->saving = isnan(each) ? finding->cycles : fmax(each, 0) * (double)finding->mispredicts;
    if (site_is_conditional(subject_site(subject, finding->site)))
        finding->branchless_saving =
            saving_if_branchless(&trial, finding->site) * (double)finding->mispredicts;
}

static void judge_wanted(struct findings *findings, size_t count)
{
    const struct copy *copies = findings->judge.copies.sites;
    bool *wanted = allocate(findings->profile.site_count, sizeof *wanted);
    size_t judged = 0;
    for (size_t i = 0; i < findings->list.count; i++) {
        struct finding *finding = &findings->list.items[i];
        finding->judged = count == 0 || i < count || is_hot_and_learnt(findings, finding);
        judged += finding->judged;
        for (uint32_t site = copies[finding->site].original; finding->judged && site != NO_SITE;
             site = copies[site].next)
            wanted[site] = true;
    }
    judge_prepare(&findings->judge, wanted);
    free(wanted);
    struct verdict *verdict = array_extend(&findings->verdicts, judged);
    for (size_t i = 0; i < findings->list.count; i++) {
        struct finding *finding = &findings->list.items[i];
        if (!finding->judged)
            continue;
        *verdict = judge_branch(&findings->judge, finding->site);
        if (finding->is_needless_select)
            verdict->cause = CAUSE_NEEDLESS_SELECT;
        else
            find_savings(findings, finding);
        verdict->memorised = verdict->memorised && is_hot_and_learnt(findings, finding);
        finding->verdict = verdict++;
    }
}

static bool join(void *context, struct pass *pass, struct bough_error *error)
{
    struct findings *findings = context;
    const struct profile_request *asked = &findings->options.profile;
    evidence_join(&findings->evidence, pass);
    return !asked->join || asked->join(asked->context, pass, error);
}

bool gather_findings(struct findings *findings, struct subject *subject,
                     const struct findings_options *options, struct bough_error *error)
{
    *findings = (struct findings){.subject = subject, .options = *options};
    struct profile_request request = options->profile;
    request.join = join;
    request.context = findings;
    if (!profile_costs(&findings->profile, subject, &request, error))
        return false;
    callers_conclude(&findings->evidence.callers);
    judge_init(&findings->judge, &findings->profile, &findings->evidence.excerpt);
    rank(findings);
    judge_wanted(findings, options->wanted);
    return true;
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->verdicts.count; i++)
        free(findings->verdicts.items[i].timeline.points.items);
    free(findings->verdicts.items);
    free(findings->list.items);
    judge_free(&findings->judge);
    evidence_free(&findings->evidence);
    cost_profile_free(&findings->profile);
}

double time_share(const struct findings *findings, double cycles)
{
    return subject_instructions(findings->subject) ? cycles / findings->profile.run_cycles : NAN;
}
