#include "analysis/replay.h"
#include "analysis/pass.h"

static bool selects(void *subject, uint32_t site)
{
    return subject_selects(subject, site);
}

static bool take_slice(void *routines, const struct slice *slice)
{
    routines_take(routines, &slice->batch);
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
    struct consumer consumer = {routines_facts(routines), take_slice, .context = routines};
    if (!run_pass_for(subject, consumer, error))
        return false;
    routines_finish(routines, subject->locator);
    return true;
}
