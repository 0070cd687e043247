#include "trace/stream_spans.h"

static int compare_places(uint32_t thread, uint64_t time, uint32_t other_thread,
                          uint64_t other_time)
{
    if (thread != other_thread)
        return thread < other_thread ? -1 : 1;
    return (time > other_time) - (time < other_time);
}

static int by_start(const void *left, const void *right)
{
    const struct stream_span *a = left, *b = right;
    return compare_places(a->thread, a->from, b->thread, b->from);
}

void span_list_merge(span_list *spans)
{
    if (spans->count == 0)
        return;
    qsort(spans->items, spans->count, sizeof *spans->items, by_start);
    struct stream_span *last = spans->items;
    for (const struct stream_span *next = last + 1; next < spans->items + spans->count; next++) {
        if (next->thread == last->thread && next->from <= last->to)
            last->to = MAX(last->to, next->to);
        else
            *++last = *next;
    }
    spans->count = (size_t)(last + 1 - spans->items);
}

void span_list_intersect(span_list *spans, const span_list *other)
{
    span_list common = {0};
    for (size_t i = 0, k = 0; i < spans->count && k < other->count;) {
        const struct stream_span *a = &spans->items[i], *b = &other->items[k];
        struct stream_span both = {
            .thread = a->thread, .from = MAX(a->from, b->from), .to = MIN(a->to, b->to)};
        if (a->thread == b->thread && both.from < both.to)
            *array_push(&common) = both;
        if (compare_places(a->thread, a->to, b->thread, b->to) < 0)
            i++;
        else
            k++;
    }
    free(spans->items);
    *spans = common;
}
