#include "analysis/diff/gate.h"

static bool is_whole(struct subject *subject, struct bough_error *error)
{
    const struct bough_summary *summary = bough_reader_summary(subject->reader);
    if (summary->is_growing)
        return fail(error,
                    "%s: is still being written, so the gate cannot judge; end it with 'bough "
                    "control finish'",
                    subject->name);
    if (summary->cut_short)
        return fail(error, "%s: is cut short, so the gate cannot judge; record it again",
                    subject->name);
    if (!summary->complete)
        return fail(error, "%s: is incomplete, so the gate cannot judge; 'bough info' says why",
                    subject->name);
    if (subject_conditionals(subject) == 0)
        return fail(error, "%s: is empty, so the gate cannot judge; check how it was recorded",
                    subject->name);
    if (subject_selects_any(subject))
        return true;
    char *complaint = filter_complaint(&subject->filter, subject->locator);
    error_set(error, "%s: %s", subject->name, complaint);
    free(complaint);
    return false;
}

/* Only recordings say how they ended. */
static bool ended_alike(const struct subject *before, const struct subject *after,
                        struct bough_error *error)
{
    const char *old = subject_note(before, "ended"), *new = subject_note(after, "ended");
    return !old || !new || strcmp(old, new) == 0 ||
           fail(error,
                "the runs ended differently, %s with %s and %s with %s, so the gate cannot "
                "judge; mend the one that failed",
                before->name, old, after->name, new);
}

/* The value that an option had when recording, or "". */
static const char *recorded_with(const struct subject *subject, const char *option)
{
    const char *selection = subject_note(subject, "selection");
    const char *found = selection ? strstr(selection, option) : NULL;
    return found ? found + strlen(option) : "";
}

static bool cover_alike(const struct subject *before, const struct subject *after,
                        struct bough_error *error)
{
    static const char *const options[] = {"--skip ", "--limit ", "--start-at ", "--within "};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *old = recorded_with(before, options[i]),
                   *new = recorded_with(after, options[i]);
        size_t length = strcspn(old, " ");
        if (length != strcspn(new, " ") || strncmp(old, new, length) != 0)
            return fail(error,
                        "%s and %s were recorded with different %svalues, so the gate cannot "
                        "judge; record both alike",
                        before->name, after->name, options[i]);
    }
    return true;
}

bool runs_can_be_gated(struct subject *before, struct subject *after, struct bough_error *error)
{
    return ended_alike(before, after, error) && is_whole(before, error) && is_whole(after, error) &&
           cover_alike(before, after, error);
}

bool metric_can_be_gated(const struct subject *before, const struct subject *after,
                         enum metric metric, struct bough_error *error)
{
    const struct subject *sides[] = {before, after};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const struct subject *own = sides[i], *other = sides[!i];
        bool is_picked = filter_picks_sites(&own->filter);
        if (metric != METRIC_MISPREDICTS &&
            (!subject_instructions(own) || (is_picked && !own->census.instructions)))
            return fail(
                error,
                "%s: does not count instructions, so the gate cannot judge %s; use 'bough record'",
                own->name, metric_name(metric));
        if (metric >= METRIC_CYCLES && !subject_is_timed(own) && subject_is_timed(other))
            return fail(error,
                        "%s: does not hold the code that ran, and %s does, so their cycles cannot "
                        "be compared; record it again",
                        own->name, other->name);
        if (metric >= METRIC_CYCLES && !subject_has_caches(own) &&
            (subject_has_caches(other) || metric >= METRIC_L1D_MISSES))
            return fail(error,
                        "%s: was recorded without --cache, so the gate cannot judge %s; record "
                        "both with it",
                        own->name, metric_name(metric));
    }
    return true;
}
