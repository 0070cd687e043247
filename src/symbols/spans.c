#include "symbols/spans.h"

void spans_add(struct spans *spans, uint64_t start, uint64_t end, size_t owner, uint32_t priority)
{
    if (start < end)
        *array_push(&spans->list) = (struct span){start, end, (uint32_t)owner, priority, 0};
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->priority != b->priority)
        return a->priority < b->priority ? -1 : 1;
    return (a->owner < b->owner) - (a->owner > b->owner);
}

/* Counts from 1, like `enclosing`. */
static size_t first_still_open(const struct span *items, size_t place, uint64_t address)
{
    while (place > 0 && items[place - 1].end <= address)
        place = items[place - 1].enclosing;
    return place;
}

void spans_sort(struct spans *spans)
{
    struct span *items = spans->list.items;
    if (spans->list.count > 1)
        qsort(items, spans->list.count, sizeof *items, compare_spans);
    for (size_t i = 0; i < spans->list.count; i++)
        items[i].enclosing = (uint32_t)first_still_open(items, i, items[i].start);
}

const struct span *spans_find(const struct spans *spans, uint64_t address)
{
    size_t low = 0, high = spans->list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->list.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    size_t place = first_still_open(spans->list.items, low, address);
    return place ? &spans->list.items[place - 1] : NULL;
}
