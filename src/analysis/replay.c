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

/* Accesses can be placed only among all of a thread's events, so this pass is not the shared one.
 */
static bool replay_with_accesses(struct routines *routines, struct subject *subject,
                                 struct bough_error *error)
{
    if (subject_is_cut(subject))
        return fail(error,
                    "%s: loads and stores are replayed for whole threads; choose the region when "
                    "you record",
                    subject->name);
    struct bough_pass_options options = {.size = sizeof options,
                                         .thread = subject->filter.thread,
                                         .process = subject->filter.process,
                                         .with_accesses = true};
    struct bough_pass *pass = bough_pass_open(subject->reader, &options, error);
    const struct bough_batch *batch;
    bool ok = pass;
    while (ok && (ok = bough_pass_next(pass, &batch, error)) && batch)
        routines_take(routines, batch);
    bough_pass_close(pass);
    return ok;
}

bool routines_replay(struct routines *routines, struct subject *subject, struct bough_error *error)
{
    bool with_accesses =
        (routines->load || routines->store) && bough_reader_has_accesses(subject->reader);
    if (!with_accesses && !routines->record && !routines_facts(routines))
        return fail(error, "%s: holds no loads or stores; record it with --memory", subject->name);
    if (!routines->record && !(bough_reader_summary(subject->reader)->facts & BOUGH_UNCONDITIONALS))
        return fail(
            error,
            "%s: holds no calls or returns, and the analysis has no _bt_record; use another trace",
            subject->name);
    routines->selects = selects;
    routines->selector = subject;
    struct consumer consumer = {routines_facts(routines), take_slice, .context = routines};
    if (!(with_accesses ? replay_with_accesses(routines, subject, error)
                        : run_pass_for(subject, consumer, error)))
        return false;
    routines_finish(routines, subject->locator);
    return true;
}
