#include "analysis/causes/causes.h"

#include "trace/catalog.h"

#include <string.h>

enum {
    FEWEST_EXECUTIONS = PATTERN_GRANULARITY,
    FEWEST_EXITS = 16,
    /* Shorter cycles are in a program's logic rather than in its input. */
    SHORTEST_MEMORISED = 48,
};

/* Shares of executions that go the rarer way. Below the first a branch is biased whatever else it
 * shows; below the second, if it shows nothing else. */
static const double surely_biased = 0.01, nearly_biased = 0.05;
/* Of phase_strength. Weak phases count only if nothing else explains the branch. */
static const double strong_phases = 0.5, weak_phases = 0.12;
/* A predictor explains a branch if it leaves no more than this of the misses of guessing its bias.
 */
static const double explained = 0.3;

/* A share in the windows that is off by this much of the true one tells nothing. */
static const double unlike = 0.6;

const char *cause_name(enum cause cause)
{
    static const char *const names[] = {[CAUSE_COLD] = "cold",
                                        [CAUSE_BIASED] = "biased",
                                        [CAUSE_PHASED] = "phased",
                                        [CAUSE_LOOP_EXIT] = "loop-exit",
                                        [CAUSE_PERIODIC] = "periodic",
                                        [CAUSE_CORRELATED] = "correlated",
                                        [CAUSE_RANDOM] = "random",
                                        [CAUSE_INDIRECT] = "indirect",
                                        [CAUSE_BY_CALLER] = "by-caller",
                                        [CAUSE_UNSAMPLED] = "",
                                        [CAUSE_NEEDLESS_SELECT] = "needless-select"};
    return names[cause];
}

void judge_init(struct judge *judge, const struct cost_profile *profile,
                const struct excerpt *excerpt)
{
    const struct subject *subject = profile->subject;
    unsigned needed = BOUGH_UNCONDITIONALS | BOUGH_TARGETS;
    *judge = (struct judge){.subject = subject,
                            .profile = profile,
                            .counts = subject->census.counts,
                            .excerpt = excerpt,
                            .copies = find_copies(subject, subject->census.counts),
                            .knows_loops =
                                (bough_reader_summary(subject->reader)->facts & needed) == needed,
                            .inverted = allocate(profile->site_count, sizeof *judge->inverted)};
    uint32_t count;
    const struct bough_site *sites = bough_reader_sites(subject->reader, &count);
    flow_graph_build(&judge->graph, sites, judge->counts, judge->knows_loops ? count : 0);
}

void judge_prepare(struct judge *judge, const bool *wanted)
{
    const struct excerpt *excerpt = judge->excerpt;
    uint32_t count = judge->profile->site_count;
    free(judge->first_place);
    free(judge->places);
    uint32_t *first = judge->first_place = allocate((size_t)count + 1, sizeof *first);
    uint32_t *next = allocate(count, sizeof *next);
    for (size_t i = 0; i < excerpt->count; i++)
        next[entry_site(excerpt->entries[i])]++;
    for (uint32_t site = 0; site < count; site++)
        first[site + 1] = first[site] + (wanted[site] ? next[site] : 0);
    /* Unwanted sites all write to one spare place, which spares the loop a branch. */
    for (uint32_t site = 0; site < count; site++)
        next[site] = first[wanted[site] ? site : count];
    uint32_t *places = judge->places = allocate((size_t)first[count] + 1, sizeof *places);
    for (uint32_t i = 0; i < excerpt->count; i++) {
        uint32_t site = entry_site(excerpt->entries[i]), place = next[site];
        next[site] = place + wanted[site];
        places[place] = i;
    }
    free(next);
}

void judge_free(struct judge *judge)
{
    free(judge->copies.sites);
    flow_graph_free(&judge->graph);
    free(judge->inverted);
    free(judge->first_place);
    free(judge->places);
}

struct history history_of(const struct judge *judge, uint32_t site)
{
    return (struct history){judge->excerpt, judge->places + judge->first_place[site],
                            judge->first_place[site + 1] - judge->first_place[site], NULL};
}

static double minority_of(struct bough_counts counts)
{
    return (double)MIN(counts.taken, counts.executed - counts.taken) / (double)counts.executed;
}

/* The share of a site's executions that leave a loop, or 0 if it is not a loop's exit. */
static double exit_share(const struct judge *judge, uint32_t site)
{
    struct bough_counts counts = judge->counts[site];
    struct loop_exit exit = flow_graph_exit(&judge->graph, subject_site(judge->subject, site));
    uint64_t exits = exit.when_taken ? counts.taken : counts.executed - counts.taken;
    double share = (double)exits / (double)counts.executed;
    /* An optimiser turns `if (x) continue` into an inner loop with two ways out. One that goes
     * round less than three times is better described as the `if`. */
    bool plausible = exit.has_rivals ? share < 1.0 / 3 : share < 1 - nearly_biased;
    return exit.exists && exits >= FEWEST_EXITS && plausible ? share : 0;
}

/* Without the code's shape, a loop shows as a branch that is seldom not taken, and never twice. */
static bool looks_like_loop(const struct pattern *pattern, struct bough_counts counts)
{
    double chance_pairs = pattern->minority * pattern->minority * (double)counts.executed;
    return 3 * counts.taken >= 2 * counts.executed && pattern->lone_minority > 0.999 &&
           chance_pairs > 10;
}

static enum cause explain_phases(const struct judge *judge, const struct history *history,
                                 struct verdict *verdict)
{
    verdict->callers = split_by_caller(history, call_stack_tree(judge->profile->pass.stack), 0,
                                       (1 - explained) * verdict->pattern.phase_strength);
    return CAUSE_PHASED;
}

static enum cause explain(const struct judge *judge, const struct history *history,
                          struct verdict *verdict)
{
    const struct pattern *pattern = &verdict->pattern;
    double strength = pattern->changes > 0 ? pattern->phase_strength : 0;
    double enough = explained * pattern->local_minority;
    if (strength >= strong_phases)
        return explain_phases(judge, history, verdict);
    if (pattern->minority < surely_biased)
        return CAUSE_BIASED;
    verdict->callers =
        split_by_caller(history, call_stack_tree(judge->profile->pass.stack), enough, INFINITY);
    if (verdict->callers.calls[0] != NO_SITE)
        return CAUSE_BY_CALLER;
    if (pattern->own_history_misses <= enough)
        return CAUSE_PERIODIC;
    verdict->leaders = find_leaders(history, &judge->copies, enough);
    if (verdict->leaders.sites[0] != NO_SITE)
        return CAUSE_CORRELATED;
    if (strength >= weak_phases)
        return explain_phases(judge, history, verdict);
    return pattern->minority < nearly_biased ? CAUSE_BIASED : CAUSE_RANDOM;
}

static bool is_memorised(const struct pattern *pattern, double miss_rate)
{
    return pattern->period >= SHORTEST_MEMORISED && pattern->minority >= 2 * nearly_biased &&
           pattern->short_history_misses >= 0.6 * pattern->minority &&
           miss_rate <= 0.5 * pattern->short_history_misses;
}

/* `exits` is the history's exit_share. */
static struct verdict judge_history(const struct judge *judge, const struct history *history,
                                    struct bough_counts counts, uint64_t misses, double exits)
{
    struct verdict verdict = {.executed = counts.executed,
                              .leaders.sites = {NO_SITE, NO_SITE},
                              .callers.calls = {NO_SITE, NO_SITE},
                              .exit_share = exits};
    if (counts.executed < FEWEST_EXECUTIONS)
        return verdict;
    if (history->count >= FEWEST_EXECUTIONS)
        verdict.pattern = find_pattern(history, &verdict.timeline);
    double minority = minority_of(counts);
    if (minority < surely_biased || history->count < FEWEST_EXECUTIONS) {
        verdict.pattern.minority = minority;
        verdict.cause = exits > 0                  ? CAUSE_LOOP_EXIT
                        : minority < nearly_biased ? CAUSE_BIASED
                                                   : CAUSE_UNSAMPLED;
        return verdict;
    }
    /* The windows must show the branch much as the whole run does. */
    if (exits == 0 && judge->profile->windows &&
        fabs(verdict.pattern.minority - minority) > unlike * minority + surely_biased) {
        verdict.cause = CAUSE_UNSAMPLED;
        return verdict;
    }
    verdict.memorised = is_memorised(&verdict.pattern, (double)misses / (double)counts.executed);
    if (!judge->knows_loops && looks_like_loop(&verdict.pattern, counts))
        verdict.exit_share = minority;
    verdict.cause = verdict.exit_share > 0 ? CAUSE_LOOP_EXIT : explain(judge, history, &verdict);
    return verdict;
}

/* A copy tests the opposite condition if it leads to the same places the other way round. */
static bool is_inverted(const struct judge *judge, uint32_t site, uint32_t original)
{
    const struct bough_site *sites = subject_site(judge->subject, 0);
    int agreement = 0;
    for (int ways = 0; ways < 4; ways++) {
        bool own = ways & 1, other = ways >> 1;
        if (flow_graph_destination(&judge->graph, sites, &sites[site], own) ==
            flow_graph_destination(&judge->graph, sites, &sites[original], other))
            agreement += own == other ? 1 : -1;
    }
    return agreement < 0;
}

static void merge_places(uint32_t *places, size_t count, const struct history *more)
{
    for (size_t left = more->count, end = count + left; left > 0;)
        places[--end] = count > 0 && places[count - 1] > more->places[left - 1]
                            ? places[--count]
                            : more->places[--left];
}

/* Jump threading leaves copies that each go one way: only together do they show the source's. */
static struct verdict judge_together(struct judge *judge, uint32_t original)
{
    ARRAY(uint32_t) places = {0};
    struct bough_counts sum = {0};
    uint64_t misses = 0;
    for (uint32_t site = original; site != NO_SITE; site = judge->copies.sites[site].next) {
        struct bough_counts counts = judge->counts[site];
        bool inverted = judge->inverted[site] = is_inverted(judge, site, original);
        sum.executed += counts.executed;
        sum.taken += inverted ? counts.executed - counts.taken : counts.taken;
        misses += site_misses(judge->profile, site);
        struct history own = history_of(judge, site);
        size_t before = places.count;
        merge_places(array_extend(&places, before + own.count), before, &own);
    }
    struct history history = {judge->excerpt, places.items, places.count, judge->inverted};
    struct verdict verdict = judge_history(judge, &history, sum, misses, 0);
    free(places.items);
    return verdict;
}

/* The costliest copy that goes both ways often enough to be judged alone, or NO_SITE. */
static uint32_t telling_copy(const struct judge *judge, uint32_t original)
{
    uint64_t executed = 0;
    for (uint32_t site = original; site != NO_SITE; site = judge->copies.sites[site].next)
        executed += judge->counts[site].executed;
    uint32_t best = NO_SITE;
    for (uint32_t site = original; site != NO_SITE; site = judge->copies.sites[site].next) {
        struct bough_counts counts = judge->counts[site];
        bool tells = counts.executed >= MAX(FEWEST_EXECUTIONS, executed / 50) &&
                     (minority_of(counts) >= surely_biased || exit_share(judge, site) > 0);
        if (tells && (best == NO_SITE ||
                      site_misses(judge->profile, site) > site_misses(judge->profile, best)))
            best = site;
    }
    return best;
}

struct verdict judge_branch(struct judge *judge, uint32_t site)
{
    if (!site_is_conditional(subject_site(judge->subject, site)))
        return (struct verdict){CAUSE_INDIRECT, judge->counts[site].executed,
                                .leaders.sites = {NO_SITE, NO_SITE},
                                .callers.calls = {NO_SITE, NO_SITE}};
    uint32_t original = judge->copies.sites[site].original;
    if (judge->copies.sites[original].next != NO_SITE)
        site = telling_copy(judge, original);
    if (site == NO_SITE)
        return judge_together(judge, original);
    struct history history = history_of(judge, site);
    return judge_history(judge, &history, judge->counts[site], site_misses(judge->profile, site),
                         exit_share(judge, site));
}
