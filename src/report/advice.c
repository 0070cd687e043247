#include "report/advice.h"

#include "base/text.h"
#include "symbols/site_cells.h"

#include <math.h>

/* Branchless code costs a cycle or two on every execution, so it cannot win at lower miss rates. */
static const double well_predicted = 0.02, worth_removing = 0.08;

bool predicts_well(const struct finding *finding)
{
    return (double)finding->mispredicts < well_predicted * (double)finding->executed;
}

/* In a large program no one branch is much of the time, but the worst are still worth a look. */
bool is_negligible(const struct findings *findings, const struct finding *finding)
{
    enum { FEWEST_MISSES = 100 };
    bool minor = finding->mispredicts * 400 < findings->mispredicts;
    double share = time_share(findings, finding->mispredicts);
    return finding->mispredicts < FEWEST_MISSES || (minor && (isnan(share) || share < 0.001));
}

char *describe_line(struct locator *locator, uint32_t id)
{
    if (id == NO_SITE)
        return copy_string("");
    struct site_cells site = site_cells_of(locator, id);
    char *text = site.line ? format_string("%s:%u", site.file, site.line) : copy_string(site.where);
    site_cells_free(&site);
    return text;
}

static char *describe_phases(const struct finding *finding)
{
    const struct pattern *pattern = &finding->verdict.pattern;
    double place = pattern->first_change * (double)finding->executed;
    struct short_text first =
        with_commas((uint64_t)llround(place / PATTERN_GRANULARITY) * PATTERN_GRANULARITY);
    if (pattern->changes == 1)
        return format_string(
            "Its bias changes once, %.0f%% of the way through (near execution %s); "
            "%.0f%% of its misses fall near the change.",
            100 * pattern->first_change, first.text, 100 * pattern->misses_at_changes);
    return format_string("Its bias changes at least %s times, first near execution %s; %.0f%% of "
                         "its misses fall near the changes, in %.0f%% of its executions.",
                         with_commas(pattern->changes).text, first.text,
                         100 * pattern->misses_at_changes, 100 * pattern->time_at_changes);
}

static char *describe_leaders(struct locator *locator, const struct leaders *leaders)
{
    char *first = describe_line(locator, leaders->sites[0]);
    char *second = describe_line(locator, leaders->sites[1]);
    char *text = format_string("It follows %s%s%s, which predict%s %.0f%% of its outcomes.",
                               base_name(first), *second ? " and " : "", base_name(second),
                               *second ? "" : "s", 100 * (1 - leaders->misses));
    free(first);
    free(second);
    return text;
}

static enum bough_kind kind_of(const struct findings *findings, const struct finding *finding)
{
    return (enum bough_kind)subject_site(findings->subject, finding->site)->kind;
}

char *describe_cause(const struct findings *findings, const struct finding *finding)
{
    const struct verdict *verdict = &finding->verdict;
    double usual = 100 * (1 - verdict->pattern.minority);
    const char *of_copy = verdict->executed < finding->executed ? " of its costliest copy" : "";
    switch (verdict->cause) {
    case CAUSE_BIASED:
        return format_string("It goes one way %.1f%% of the time.", usual);
    case CAUSE_PHASED:
        return describe_phases(finding);
    case CAUSE_LOOP_EXIT:
        return format_string("It ends a loop, once in %.1f executions%s.", 1 / verdict->exit_share,
                             of_copy);
    case CAUSE_PERIODIC:
        if (verdict->pattern.period)
            return format_string("It repeats every %s executions%s.",
                                 with_commas(verdict->pattern.period).text, of_copy);
        return format_string("Its own history predicts %.0f%% of its outcomes.",
                             100 * (1 - verdict->pattern.own_history_misses));
    case CAUSE_CORRELATED:
        return describe_leaders(findings->subject->locator, &verdict->leaders);
    case CAUSE_RANDOM:
        return format_string("It splits %.0f/%.0f, and neither its history nor a nearby branch "
                             "predicts it well.",
                             usual, 100 - usual);
    case CAUSE_INDIRECT:
        return copy_string(kind_of(findings, finding) == BOUGH_RETURN ? "It is a return."
                           : kind_of(findings, finding) == BOUGH_CALL
                               ? "It is a virtual call or a call through a pointer."
                               : "It is a switch or another computed jump.");
    case CAUSE_COLD:
        break;
    }
    return copy_string("Too few of its executions were seen to say why.");
}

static const char *remedy_for_noise(double miss_rate)
{
    return miss_rate >= worth_removing
               ? "Make it branchless (a select, a mask, an unconditional store), or sort or "
                 "partition the data by this condition"
               : "Keep the branch, and make the rare case rarer or gather it for a pass of its own";
}

static const char *remedy_for_indirect(enum bough_kind kind)
{
    return kind == BOUGH_RETURN ? "Calls nest too deeply or do not pair with returns: use a loop "
                                  "for deep recursion, and switch stacks or unwind less often"
           : kind == BOUGH_CALL ? "Group the objects by type or callee, so that calls to one "
                                  "target come together"
                                : "Group the work by case, fuse cases that follow each other, or "
                                  "look the result up in a table";
}

static const char *remedy(const struct findings *findings, const struct finding *finding,
                          double miss_rate)
{
    const struct pattern *pattern = &finding->verdict.pattern;
    switch (finding->verdict.cause) {
    case CAUSE_PHASED:
        if (pattern->misses_at_changes >= MAX(0.5, 1.5 * pattern->time_at_changes))
            return "Make its phases longer, by batching or sorting the work";
        return remedy_for_noise(miss_rate);
    case CAUSE_LOOP_EXIT:
        return "Make the trip count regular: pad to a fixed length, take several items a step, or "
               "group work of equal length";
    case CAUSE_PERIODIC:
        return "The pattern is too long or too spread out for the predictor: unroll by its period, "
               "or split the loop by case";
    case CAUSE_CORRELATED:
        return "Merge it with its leader, or move the two closer, so that the condition is tested "
               "once";
    case CAUSE_INDIRECT:
        return remedy_for_indirect(kind_of(findings, finding));
    case CAUSE_COLD:
        return "Record a longer run, or try --exact";
    case CAUSE_BIASED:
        return remedy_for_noise(0);
    case CAUSE_RANDOM:
        break;
    }
    return remedy_for_noise(miss_rate);
}

char *advise(const struct findings *findings, const struct finding *finding)
{
    double miss_rate = (double)finding->mispredicts / (double)finding->executed;
    double share = time_share(findings, finding->mispredicts);
    if (finding->verdict.memorised)
        return copy_string("It predicts well only because its input repeats and is memorised: "
                           "measure with longer or fresh input.");
    if (predicts_well(finding))
        return copy_string("It predicts well: leave it.");
    if (is_negligible(findings, finding))
        return copy_string("It costs too little to matter: leave it.");
    const char *action = remedy(findings, finding, miss_rate);
    double milliseconds = (double)finding->mispredicts * findings->miss_nanoseconds / 1e6;
    int decimals = milliseconds < 1 ? 3 : 1;
    if (isnan(share))
        return format_string("%s; saves at most %.*f ms.", action, decimals, milliseconds);
    return format_string("%s; saves at most %.*f ms, %.1f%% of the run.", action, decimals,
                         milliseconds, 100 * share);
}
