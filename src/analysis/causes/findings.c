#include "analysis/causes/findings.h"

#include "trace/catalog.h"

#include <math.h>

/* A hot branch is at least one in this many of the run's conditionals. */
enum { HOT_RARITY = 200 };

static int by_cost(const void *left, const void *right, void *subject)
{
    const struct finding *a = left, *b = right;
    if (a->mispredicts != b->mispredicts)
        return a->mispredicts > b->mispredicts ? -1 : 1;
    if (a->executed != b->executed)
        return a->executed > b->executed ? -1 : 1;
    return subject_compare_sites(subject, a->site, b->site);
}

static void add_source_branch(struct findings *findings, uint32_t original)
{
    const struct simulation *simulation = &findings->simulation;
    struct finding finding = {.site = NO_SITE};
    for (uint32_t site = original; site != NO_SITE;
         site = findings->judge.copies.sites[site].next) {
        if (!subject_selects(findings->subject, site))
            continue;
        finding.copies++;
        finding.executed += simulation->counts[site].executed;
        finding.taken += simulation->counts[site].taken;
        finding.mispredicts += simulation->mispredicts[site];
        if (finding.site == NO_SITE ||
            simulation->mispredicts[site] > simulation->mispredicts[finding.site])
            finding.site = site;
    }
    if (finding.site == NO_SITE)
        return;
    *array_push(&findings->list) = finding;
    findings->mispredicts += finding.mispredicts;
    if (site_is_conditional(subject_site(findings->subject, original)))
        findings->conditionals += finding.executed;
}

/* The report's clock: a processor that loses 25 cycles to a miss, and otherwise runs two
 * instructions a cycle. It runs at 2.5 GHz unless the trace says what a miss took. */
enum { INSTRUCTIONS_PER_MISS = 50, DEFAULT_MISS_NANOSECONDS = 10 };

static double recorded_miss_nanoseconds(const struct subject *subject)
{
    const char *note = subject_note(subject, "miss_picoseconds");
    double nanoseconds = note ? (double)strtoull(note, NULL, 10) / 1000 : 0;
    /* Outside this range the timing ran in an emulator, or was disturbed. */
    return nanoseconds >= 1 && nanoseconds <= 50 ? nanoseconds : DEFAULT_MISS_NANOSECONDS;
}

static void rank(struct findings *findings, double instruction_nanoseconds)
{
    const struct simulation *simulation = &findings->simulation;
    uint64_t all_mispredicts = 0;
    for (uint32_t site = 0; site < simulation->site_count; site++) {
        all_mispredicts += simulation->mispredicts[site];
        if (findings->judge.copies.sites[site].original == site &&
            simulation_scores(simulation, findings->subject, findings->model, site))
            add_source_branch(findings, site);
    }
    if (findings->list.items)
        qsort_r(findings->list.items, findings->list.count, sizeof(struct finding), by_cost,
                findings->subject);
    findings->instructions = subject_instructions(findings->subject);
    if (findings->instructions)
        findings->run_nanoseconds = (double)findings->instructions * instruction_nanoseconds +
                                    (double)all_mispredicts * findings->miss_nanoseconds;
}

bool is_hot_and_learnt(const struct findings *findings, const struct finding *finding)
{
    uint64_t minority = MIN(finding->taken, finding->executed - finding->taken);
    return minority >= finding->executed / 16 && finding->mispredicts < minority &&
           finding->executed >= subject_conditionals(findings->subject) / HOT_RARITY;
}

static void judge_wanted(struct findings *findings, size_t count)
{
    const struct copy *copies = findings->judge.copies.sites;
    bool *wanted = allocate(findings->simulation.site_count, sizeof *wanted);
    for (size_t i = 0; i < findings->list.count; i++) {
        struct finding *finding = &findings->list.items[i];
        finding->judged = count == 0 || i < count || is_hot_and_learnt(findings, finding);
        for (uint32_t site = copies[finding->site].original; finding->judged && site != NO_SITE;
             site = copies[site].next)
            wanted[site] = true;
    }
    judge_prepare(&findings->judge, wanted);
    free(wanted);
    for (size_t i = 0; i < findings->list.count; i++) {
        struct finding *finding = &findings->list.items[i];
        if (!finding->judged)
            continue;
        finding->verdict = judge_branch(&findings->judge, finding->site);
        finding->verdict.memorised =
            finding->verdict.memorised && is_hot_and_learnt(findings, finding);
    }
}

bool gather_findings(struct findings *findings, struct subject *subject, struct miss_model *model,
                     const struct findings_options *options, struct bough_error *error)
{
    double recorded_nanoseconds = recorded_miss_nanoseconds(subject);
    *findings =
        (struct findings){.subject = subject,
                          .model = model,
                          .miss_nanoseconds = options->miss_nanoseconds ? options->miss_nanoseconds
                                                                        : recorded_nanoseconds};
    struct simulation_options simulation = {options->exact, true, options->sampler};
    if (!simulate(&findings->simulation, subject, model, &simulation, error))
        return false;
    judge_init(&findings->judge, subject, &findings->simulation);
    rank(findings, recorded_nanoseconds / INSTRUCTIONS_PER_MISS);
    judge_wanted(findings, options->wanted);
    return true;
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->list.count; i++)
        free(findings->list.items[i].verdict.timeline.points.items);
    free(findings->list.items);
    judge_free(&findings->judge);
    simulation_free(&findings->simulation);
}

double time_share(const struct findings *findings, uint64_t mispredicts)
{
    if (findings->run_nanoseconds == 0)
        return NAN;
    return (double)mispredicts * findings->miss_nanoseconds / findings->run_nanoseconds;
}
