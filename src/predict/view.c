#include "predict/view.h"

static void load_conditionals(struct view *view)
{
    const uint32_t *events = view->batch.events;
    const struct bough_site *sites = view->batch.sites;
    size_t count = view->count = view->batch.count;
    uint64_t history = view->history;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint32_t event = events[i];
        view->pcs[i] = sites[bough_event_site(event)].pc;
        view->histories[i] = history;
        history = 2 * history + bough_event_taken(event);
    }
    view->history = history;
    uint8_t *restrict goals = view->goals;
    for (size_t i = 0; i < count; i++)
        goals[i] = (events[i] & 1) * STRONGLY_TAKEN;
    if (!view->positions_are_identity)
        for (uint32_t i = 0; i < VIEW_SIZE; i++)
            view->positions[i] = i;
    view->positions_are_identity = true;
}

/* Writes every event and keeps the conditionals, so there is no branch to mispredict. */
static void load_mixed(struct view *view)
{
    const uint32_t *events = view->batch.events;
    const struct bough_site *sites = view->batch.sites;
    uint64_t history = view->history, full_history = view->full_history;
    size_t kept = 0;
    for (size_t i = 0, count = view->batch.count; i < count; i++) {
        const struct bough_site *site = &sites[bough_event_site(events[i])];
        uint64_t taken = events[i] & 1, conditional = site->flags & BOUGH_CONDITIONAL;
        view->positions[kept] = (uint32_t)i;
        view->pcs[kept] = site->pc;
        view->goals[kept] = (uint8_t)(taken * STRONGLY_TAKEN);
        view->histories[kept] = history;
        view->full_histories[kept] = full_history;
        history += (history + taken) & -conditional;
        full_history = 2 * full_history + taken;
        kept += conditional;
    }
    view->count = kept;
    view->history = history;
    view->full_history = full_history;
    view->positions_are_identity = false;
}

void view_load(struct view *view, const struct bough_batch *batch, size_t first, size_t count,
               bool only_conditionals)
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
    if (only_conditionals)
        load_conditionals(view);
    else
        load_mixed(view);
}
