#include "analysis/profile/call_timeline.h"

static void drop_short_calls(struct call_timeline *timeline)
{
    while (timeline->calls.count > timeline->most_calls / 2) {
        timeline->shortest += timeline->shortest / 2 + 1;
        size_t kept = 0;
        for (size_t i = 0; i < timeline->calls.count; i++)
            if (timeline->calls.items[i].end - timeline->calls.items[i].start >= timeline->shortest)
                timeline->calls.items[kept++] = timeline->calls.items[i];
        timeline->calls.count = kept;
    }
}

/* Deep recursion would push out all else, so only the outer calls count. */
static void close_calls(struct call_timeline *timeline, size_t depth)
{
    enum { DEEPEST_KEPT = 200 };
    while (timeline->open.count > depth) {
        const struct open_call *call = &timeline->open.items[--timeline->open.count];
        if (timeline->clock - call->start < MAX(timeline->shortest, 1) ||
            timeline->open.count >= DEEPEST_KEPT)
            continue;
        *array_push(&timeline->calls) =
            (struct timed_call){timeline->thread, call->function, call->start, timeline->clock};
        if (timeline->calls.count >= timeline->most_calls)
            drop_short_calls(timeline);
    }
}

static void move_to(struct call_timeline *timeline, struct whereabouts place)
{
    uint32_t function = call_stack_tree(timeline->pass->stack)->nodes.items[place.context].function;
    uint32_t *depth = &array_extend(&timeline->depths, place.frame + 1)[place.frame];
    bool is_open = *depth > 0 && *depth <= timeline->open.count &&
                   timeline->open.items[*depth - 1].frame == place.frame;
    if (is_open)
        close_calls(timeline, *depth - (place.opens_frame || place.enters ||
                                        timeline->open.items[*depth - 1].function != function));
    else if (!place.opens_frame) /* Another stack. */
        close_calls(timeline, 0);
    if ((is_open && *depth <= timeline->open.count) || function == NO_FUNCTION)
        return;
    *array_push(&timeline->open) = (struct open_call){place.frame, function, timeline->clock};
    *depth = (uint32_t)timeline->open.count;
}

static bool take_slice(void *context, const struct slice *slice)
{
    struct call_timeline *timeline = context;
    if (slice->follows_gap)
        close_calls(timeline, 0);
    if (slice->batch.starts_stream)
        timeline->clock = 0;
    timeline->thread = slice->batch.thread;
    for (size_t i = 0; i < slice->batch.count; i++) {
        struct whereabouts place = slice->places[i];
        bool is_stub = place.opens_frame && !place.enters && i > 0 &&
                       place.context == slice->places[i - 1].context;
        if (!is_stub && (i == 0 || place.enters || place.frame != slice->places[i - 1].frame)) {
            place.opens_frame |= place.enters;
            move_to(timeline, place);
        }
        timeline->clock += slice->batch.distances ? slice->batch.distances[i] : 1;
    }
    return true;
}

static void finish(void *timeline)
{
    close_calls(timeline, 0);
}

void call_timeline_join(struct call_timeline *timeline, struct pass *pass)
{
    timeline->pass = pass;
    pass_add(pass, (struct consumer){NEEDS_STACK | BOUGH_INSTRUCTIONS, take_slice, .finish = finish,
                                     .context = timeline});
}

void call_timeline_free(struct call_timeline *timeline)
{
    free(timeline->calls.items);
    free(timeline->open.items);
    free(timeline->depths.items);
}
