#include "report/advice.h"

#include "analysis/clock.h"
#include "base/text.h"
#include "symbols/names.h"
#include "symbols/site_cells.h"
#include "symbols/source_files.h"

#include <math.h>

/* Without the code to try it on: branchless code costs a cycle or two on every execution, so it
 * cannot win at lower miss rates. */
static const double well_predicted = 0.02, worth_removing = 0.08;
/* Of the time: even rare misses are then worth a look. */
static const double dear_share = 0.02;
/* Of the executions, for one outcome to be called rare. */
static const double rare = 0.15;

bool predicts_well(const struct findings *findings, const struct finding *finding)
{
    return !finding->is_needless_select &&
           (double)finding->mispredicts < well_predicted * (double)finding->executed &&
           !(findings->profile.is_timed && time_share(findings, finding->cycles) >= dear_share);
}

/* In a large program no one branch is much of the time, but the worst are still worth a look. */
bool is_negligible(const struct findings *findings, const struct finding *finding)
{
    enum { FEWEST_MISSES = 100 };
    bool minor = finding->mispredicts * 400 < findings->mispredicts;
    double share = time_share(findings, finding->cycles);
    return !finding->is_needless_select &&
           (finding->mispredicts < FEWEST_MISSES || share < 0.0005 ||
            (minor && (isnan(share) || share < 0.001)));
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

const struct bough_frame *own_frame(const struct bough_frame *frame)
{
    while (frame && frame->inlined_at && is_library_source(frame->file))
        frame = frame->inlined_at;
    return frame;
}

char *describe_call(struct locator *locator, uint32_t call)
{
    const struct bough_frame *frame = own_frame(locator_position(locator, call).frame);
    struct site_cells site = site_cells_of(locator, call);
    char *name = short_name(frame && *frame->function ? frame->function
                                                      : locator_function(locator, call).name);
    char *text = frame && frame->line
                     ? format_string("%s (%s:%u)", name, base_name(frame->file), frame->line)
                     : format_string("%s (%s)", name, site.where);
    site_cells_free(&site);
    free(name);
    return text;
}

/* A branch instruction may test the source's condition or its opposite, so "taken" is not said. */
static char *describe_split(struct locator *locator, const struct caller_split *split)
{
    char *first = describe_call(locator, split->calls[0]),
         *second = describe_call(locator, split->calls[1]);
    bool way = split->taken[0] > split->taken[1];
    char *text = format_string("It goes one way %.0f%% of the time under %s, and %.0f%% under %s.",
                               100 * (way ? split->taken[0] : 1 - split->taken[0]), first,
                               100 * (way ? split->taken[1] : 1 - split->taken[1]), second);
    free(first);
    free(second);
    return text;
}

static char *describe_changes(const struct finding *finding)
{
    const struct pattern *pattern = &finding->verdict->pattern;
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

static char *describe_phases(struct locator *locator, const struct finding *finding)
{
    char *changes = describe_changes(finding);
    if (finding->verdict->callers.calls[0] == NO_SITE)
        return changes;
    char *split = describe_split(locator, &finding->verdict->callers);
    char *text = format_string("%s %s", changes, split);
    free(changes);
    free(split);
    return text;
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
    const struct verdict *verdict = finding->verdict;
    double usual = 100 * (1 - verdict->pattern.minority);
    const char *of_copy = verdict->executed < finding->executed ? " of its costliest copy" : "";
    switch (verdict->cause) {
    case CAUSE_BIASED:
        return format_string("It goes one way %.1f%% of the time.", usual);
    case CAUSE_PHASED:
        return describe_phases(findings->subject->locator, finding);
    case CAUSE_BY_CALLER:
        return describe_split(findings->subject->locator, &verdict->callers);
    case CAUSE_NEEDLESS_SELECT:
        return format_string("It is a conditional move that goes one way %.1f%% of the time, but "
                             "later work waits for its condition.",
                             100 * (double)MAX(finding->taken, finding->executed - finding->taken) /
                                 (double)finding->executed);
    case CAUSE_UNSAMPLED:
        return copy_string("The windows held too little of it to say why.");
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
        if ((double)finding->mispredicts <
            verdict->pattern.minority * (double)finding->executed / 3)
            return format_string("It splits %.0f/%.0f with no simple rule, but the predictor has "
                                 "learnt most of it from longer paths.",
                                 usual, 100 - usual);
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

/* Where the model has the code, it has tried both. */
static bool branchless_wins(const struct findings *findings, const struct finding *finding)
{
    if (findings->profile.is_timed)
        return finding->branchless_saving > finding->saving / 5;
    return (double)finding->mispredicts >= worth_removing * (double)finding->executed;
}

static const char make_branchless[] =
    "Make it branchless (a select, a mask, an unconditional store)";

static const char *remedy_for_noise(const struct findings *findings, const struct finding *finding)
{
    if (branchless_wins(findings, finding))
        return make_branchless;
    if (finding->verdict->pattern.minority < rare)
        return "Make the rare case rarer, or gather it for a pass of its own; keep the branch";
    return "Sort or partition the data by this condition, and keep the branch";
}

bool is_allocator(const char *function)
{
    static const char *const names[] = {
        "malloc",       "calloc",          "realloc",        "free",          "cfree",
        "operator new", "operator delete", "posix_memalign", "aligned_alloc", "memalign"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *found = strstr(function, names[i]);
        if (found && (found == function || found[-1] == '_') &&
            strchr("([.@", found[strlen(names[i])]))
            return true;
    }
    return false;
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

static const char *remedy_for_cause(const struct findings *findings, const struct finding *finding)
{
    const struct pattern *pattern = &finding->verdict->pattern;
    switch (finding->verdict->cause) {
    case CAUSE_PHASED:
        if (pattern->misses_at_changes >= MAX(0.5, 1.5 * pattern->time_at_changes))
            return "Make its phases longer, by batching or sorting the work";
        break;
    case CAUSE_BY_CALLER:
        return "Give each caller a copy of its own, by inlining or specialising the function";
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
    case CAUSE_NEEDLESS_SELECT:
        return "Make it a branch: put an empty asm volatile statement in its rarer side";
    case CAUSE_COLD:
        return "Record a longer run";
    case CAUSE_UNSAMPLED:
        return "Try --exact";
    case CAUSE_BIASED:
    case CAUSE_RANDOM:
        break;
    }
    return remedy_for_noise(findings, finding);
}

bool needs_remedy(const struct findings *findings, const struct finding *finding)
{
    return !finding->verdict->memorised && !predicts_well(findings, finding) &&
           !is_negligible(findings, finding);
}

/* Nobody can change a branch in someone else's library, but they can change their call. */
char *describe_remedy(struct findings *findings, const struct finding *finding)
{
    struct caller_share caller = callers_worst(&findings->evidence.callers, finding->site);
    if (caller.call == NO_SITE || !is_foreign(&findings->evidence.callers, finding->site))
        return copy_string(remedy_for_cause(findings, finding));
    char *call = describe_call(findings->subject->locator, caller.call);
    char *callee = short_name(findings->subject->functions.list.items[caller.entry].name);
    char *text =
        format_string(is_allocator(callee)
                          ? "It is the allocator's, under %s: allocate less often in %s, by "
                            "reusing memory or taking it from an arena"
                          : "It is inside %s: call that less often in %s, or on more regular data",
                      callee, call);
    free(call);
    free(callee);
    return text;
}

char *describe_saving(const struct findings *findings, const struct finding *finding,
                      const char *remedy)
{
    bool was_tried = findings->profile.is_timed && strcmp(remedy, make_branchless) == 0;
    double cycles = was_tried ? finding->branchless_saving : finding->saving;
    double milliseconds = cycles * cycle_nanoseconds(findings->subject) / 1e6,
           share = time_share(findings, cycles);
    const char *lead = was_tried || finding->is_needless_select ? "that saves about"
                       : findings->profile.is_timed ? "never missing it would save about"
                                                    : "saves at most";
    int decimals = milliseconds < 1 ? 3 : 1;
    if (isnan(share))
        return format_string("%s %.*f ms.", lead, decimals, milliseconds);
    return format_string("%s %.*f ms, %.1f%% of the run.", lead, decimals, milliseconds,
                         100 * share);
}

char *advise(struct findings *findings, const struct finding *finding)
{
    if (site_is_select(subject_site(findings->subject, finding->site)) &&
        !finding->is_needless_select)
        return copy_string("It is a conditional move, and a branch would gain little: leave it.");
    if (finding->verdict->memorised)
        return copy_string("It predicts well only because its input repeats and is memorised: "
                           "measure with longer or fresh input.");
    if (!needs_remedy(findings, finding))
        return copy_string(predicts_well(findings, finding)
                               ? "It predicts well: leave it."
                               : "It costs too little to matter: leave it.");
    char *remedy = describe_remedy(findings, finding),
         *saving = describe_saving(findings, finding, remedy);
    char *text = format_string("%s; %s", remedy, saving);
    free(remedy);
    free(saving);
    return text;
}
