#include "predict/view.h"

#include "base/vectors.h"

ALWAYS_INLINE void copy_low_bytes(uint8_t *restrict bytes, const uint32_t *restrict words,
                                  size_t count)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)words[i];
}

/* Writes every event and keeps the conditionals, so there is no branch to mispredict. */
ALWAYS_INLINE size_t lay_out(struct view *view, enum view_use use)
{
    const uint32_t *events = view->batch.events;
    const char *sites = (const char *)view->batch.sites;
    uint64_t history = view->history, full_history = view->full_history;
    size_t kept = 0, count = view->batch.count;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t event = events[i], taken = event & 1;
        /* The site, by a sum that the compiler does not find for itself. */
        const struct bough_site *site =
            (const void *)(sites + (event - taken) * (sizeof *site / 2));
        uint64_t conditional = use == VIEW_ONLY_CONDITIONALS ? 1 : site->flags & BOUGH_CONDITIONAL;
        view->pcs[kept] = site->pc;
        if (use != VIEW_ONLY_FULL_HISTORY) {
            view->histories[kept] = history;
            history += (history + taken) & -conditional;
        }
        if (use != VIEW_ONLY_CONDITIONALS) {
            view->positions[kept] = (uint32_t)i;
            view->full_histories[kept] = full_history;
            view->goals[kept] = (uint8_t)event;
            full_history = 2 * full_history + taken;
        }
        kept += conditional;
    }
    if (use == VIEW_ONLY_CONDITIONALS)
        copy_low_bytes(view->goals, events, kept);
    for (size_t i = 0; i < kept; i++)
        view->goals[i] = (uint8_t)(-(view->goals[i] & 1) & STRONGLY_TAKEN);
    view->history = history;
    view->full_history = full_history;
    return kept;
}

static size_t count_conditionals(const struct bough_batch *batch)
{
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < batch->count; i++)
        count += batch->sites[bough_event_site(batch->events[i])].flags & BOUGH_CONDITIONAL;
    return count;
}

VECTORISED(size_t, lay_out_for, (struct view * view, enum view_use use), (view, use),
           use == VIEW_ONLY_CONDITIONALS   ? lay_out(view, VIEW_ONLY_CONDITIONALS)
           : use == VIEW_ONLY_FULL_HISTORY ? lay_out(view, VIEW_ONLY_FULL_HISTORY)
                                           : lay_out(view, VIEW_ANY_USE))

void view_load(struct view *view, const struct bough_batch *batch, size_t first, size_t count,
               enum view_use use)
{
    view->batch = (struct bough_batch){
        .count = count,
        .events = batch->events + first,
        .targets = batch->targets ? batch->targets + first : NULL,
        .sites = batch->sites,
        .site_count = batch->site_count,
        .thread = batch->thread,
        .process = batch->process,
    };
    if (use == VIEW_ONLY_COUNT)
        view->count = count_conditionals(&view->batch);
    if (use == VIEW_ONLY_COUNT || use == VIEW_ONLY_BATCH)
        return;
    if (use == VIEW_ONLY_CONDITIONALS && !view->positions_are_identity)
        for (uint32_t i = 0; i < VIEW_SIZE; i++)
            view->positions[i] = i;
    view->positions_are_identity = use == VIEW_ONLY_CONDITIONALS;
    view->count = lay_out_for(view, use);
}
