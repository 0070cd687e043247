/* A fragment belongs to the entry that dominates it. If none does, it is an entry itself. */
#include "analysis/paths/entries.h"

struct search {
    struct fragments *fragments;
    const uint32_t *landings;
    uint32_t *order, *stack, *done; /* The first is a postorder; the last counts links followed. */
    bool *seen;
    size_t ordered;
};

/* Past the links comes the landing place. Either may be NO_FRAGMENT. */
static uint32_t successor(const struct search *search, uint32_t id, uint32_t index)
{
    const struct fragment *fragment = &search->fragments->list.items[id];
    return index < fragment->link_count
               ? search->fragments->links.items[fragment->first_link + index].to
               : search->landings[id];
}

static void explore(struct search *search, uint32_t root)
{
    size_t depth = 0;
    search->seen[search->stack[depth++] = root] = true;
    while (depth > 0) {
        uint32_t top = search->stack[depth - 1];
        if (search->done[top] > search->fragments->list.items[top].link_count) {
            search->order[search->ordered++] = search->stack[--depth];
            continue;
        }
        uint32_t next = successor(search, top, search->done[top]++);
        if (next != NO_FRAGMENT && !search->seen[next])
            search->seen[search->stack[depth++] = next] = true;
    }
}

/* Returns whether it found new entries, in which case others may have been assigned too early. */
static bool spread_entries(struct search *search)
{
    struct fragment *list = search->fragments->list.items;
    for (uint32_t id = 0; id < search->fragments->list.count; id++)
        if (list[id].entry != id)
            list[id].entry = NO_FRAGMENT;
    bool found = false;
    for (size_t i = search->ordered; i-- > 0;) {
        uint32_t id = search->order[i];
        for (uint32_t k = 0; k <= list[id].link_count; k++) {
            uint32_t next = successor(search, id, k);
            if (next == NO_FRAGMENT || list[next].entry == next)
                continue;
            bool shared = list[next].entry != NO_FRAGMENT && list[next].entry != list[id].entry;
            list[next].entry = shared ? next : list[id].entry;
            found |= shared;
        }
    }
    return found;
}

/* What no call leads to was under way when the trace began. It must not split other functions. */
static void adopt_strays(struct search *search)
{
    for (uint32_t root = 0; root < search->fragments->list.count; root++) {
        size_t first = search->ordered;
        if (!search->seen[root])
            explore(search, root);
        for (size_t i = first; i < search->ordered; i++)
            search->fragments->list.items[search->order[i]].entry = root;
    }
}

void assign_functions(struct fragments *fragments, const uint32_t *landings)
{
    size_t count = fragments->list.count;
    struct search search = {fragments,
                            landings,
                            allocate(count, sizeof(uint32_t)),
                            allocate(count, sizeof(uint32_t)),
                            allocate(count, sizeof(uint32_t)),
                            allocate(count, sizeof(bool)),
                            0};
    for (uint32_t id = 0; id < count; id++)
        if (fragments->list.items[id].entry == id && !search.seen[id])
            explore(&search, id);
    while (spread_entries(&search))
        continue;
    adopt_strays(&search);
    free(search.order);
    free(search.stack);
    free(search.done);
    free(search.seen);
}
