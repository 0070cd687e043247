#include "analysis/replay.h"

static bool selects(void *subject, uint32_t site)
{
    return subject_selects(subject, site);
}

static bool take_batch(void *routines, const struct bough_batch *batch)
{
    routines_take(routines, batch);
    return true;
}

bool routines_replay(struct routines *routines, struct subject *subject, struct bough_error *error)
{
    if (!routines->record && !(bough_reader_summary(subject->reader)->facts & BOUGH_UNCONDITIONALS))
        return fail(
            error,
            "%s: holds no calls or returns, and the analysis has no _bt_record; use another trace",
            subject->name);
    routines->selects = selects;
    routines->selector = subject;
    struct scan scan = {.facts = routines_facts(routines), .take = take_batch, .context = routines};
    if (!subject_scan(subject, &scan, error))
        return false;
    routines_finish(routines, subject->locator);
    return true;
}
