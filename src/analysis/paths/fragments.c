#include "analysis/paths/fragments.h"

#include "trace/catalog.h"

enum { LONGEST_INSTRUCTION = 15 };

enum bough_kind arc_kind(const struct subject *subject, const struct arc *arc)
{
    const struct bough_site *source = arc_source(subject, arc);
    return !source ? BOUGH_GAP : bough_event_taken(arc->event) ? source->kind : BOUGH_JUMP;
}

struct arrival {
    uint64_t end, start;
    uint32_t site, arc;
};

/* Unknown starts come last, and join the fragment before them. */
static int by_address(const void *left, const void *right)
{
    const struct arrival *a = left, *b = right;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    if (a->site != b->site)
        return a->site < b->site ? -1 : 1;
    return (a->start - 1 > b->start - 1) - (a->start - 1 < b->start - 1);
}

static void add_arrival(struct fragments *fragments, const struct arrival *arrival)
{
    struct fragment *last =
        fragments->list.count ? &fragments->list.items[fragments->list.count - 1] : NULL;
    bool same_site = last && last->site == arrival->site;
    uint32_t instructions = fragments->arcs->list.items[arrival->arc].instructions;
    if (same_site && (arrival->start == last->start || arrival->start == 0)) {
        if (arrival->start)
            last->instructions = MAX(last->instructions, instructions);
    } else {
        if (same_site)
            last->is_last = false;
        *array_push(&fragments->list) =
            (struct fragment){.start = arrival->start ? arrival->start : arrival->end,
                              .site = arrival->site,
                              .instructions = instructions,
                              .entry = NO_FRAGMENT,
                              .is_last = true};
    }
    fragments->of_arc[arrival->arc] = fragments->of_site[arrival->site] =
        (uint32_t)fragments->list.count - 1;
}

static uint32_t *no_fragments(size_t count)
{
    return memset(allocate(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

void cut_fragments(struct fragments *fragments, struct subject *subject, const struct arcs *arcs)
{
    *fragments = (struct fragments){subject, arcs, .of_arc = no_fragments(arcs->list.count),
                                    .of_site = no_fragments(subject_site_count(subject)),
                                    .unwinds = allocate(arcs->list.count, sizeof(bool))};
    struct arrival *arrivals = allocate(arcs->list.count, sizeof *arrivals);
    size_t count = 0;
    for (uint32_t i = 0; i < arcs->list.count; i++) {
        const struct arc *arc = &arcs->list.items[i];
        const struct bough_site *next = subject_site(subject, arc->next);
        if (!site_is_mark(next))
            arrivals[count++] = (struct arrival){next->pc, arc->start, arc->next, i};
    }
    qsort(arrivals, count, sizeof *arrivals, by_address);
    for (size_t i = 0; i < count; i++)
        add_arrival(fragments, &arrivals[i]);
    free(arrivals);
    /* So far each has counted the instructions up to the branch. */
    for (size_t i = 0; i < fragments->list.count; i++) {
        struct fragment *fragment = &fragments->list.items[i];
        if (!fragment->is_last)
            fragment->instructions -= MIN(fragment->instructions, fragment[1].instructions);
    }
}

uint32_t next_call_before(const struct fragments *fragments, uint32_t fragment, uint32_t previous)
{
    uint64_t start = fragments->list.items[fragment].start;
    for (uint32_t id = previous == NO_FRAGMENT ? fragment : previous; id-- > 0;) {
        const struct bough_site *site = fragment_site(fragments, id);
        if (site->pc >= start || !fragments->list.items[id].is_last)
            continue;
        if (start - site->pc > LONGEST_INSTRUCTION)
            break;
        if (site->kind == BOUGH_CALL && site->pc + site->length == start)
            return id;
        if (site->length == 0) /* Only the nearest branch can be the call. */
            return site->kind == BOUGH_CALL && previous == NO_FRAGMENT ? id : NO_FRAGMENT;
    }
    return NO_FRAGMENT;
}

static int by_ends(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    return (a->to > b->to) - (a->to < b->to);
}

static void add_link(struct fragments *fragments, uint32_t from, uint32_t to, uint64_t count)
{
    *array_push(&fragments->links) = (struct link){from, to, count};
}

static void link_arc(struct fragments *fragments, uint32_t id)
{
    const struct arc *arc = &fragments->arcs->list.items[id];
    enum bough_kind kind = arc_kind(fragments->subject, arc);
    uint32_t from = arc_origin(fragments, arc), to = fragments->of_arc[id];
    if (kind == BOUGH_RETURN || fragments->unwinds[id])
        add_link(fragments, from, NO_FRAGMENT, arc->count);
    else if (kind == BOUGH_JUMP && to != NO_FRAGMENT)
        add_link(fragments, from, to, arc->count);
    if (kind != BOUGH_RETURN || to == NO_FRAGMENT)
        return;
    uint64_t count = arc->count;
    for (uint32_t call = NO_FRAGMENT; (call = next_call_before(fragments, to, call)) != NO_FRAGMENT;
         count = 0)
        add_link(fragments, call, to, count);
}

void link_fragments(struct fragments *fragments)
{
    struct fragment *list = fragments->list.items;
    for (uint32_t id = 0; id < fragments->arcs->list.count; id++) {
        link_arc(fragments, id);
        if (fragments->of_arc[id] != NO_FRAGMENT)
            list[fragments->of_arc[id]].count += fragments->arcs->list.items[id].count;
    }
    for (uint32_t id = 0; id < fragments->list.count; id++) {
        if (!list[id].is_last) {
            add_link(fragments, id, id + 1, list[id].count);
            list[id + 1].count += list[id].count;
        }
    }

    struct link *links = array_extend(&fragments->links, 0);
    qsort(links, fragments->links.count, sizeof *links, by_ends);
    uint32_t kept = 0;
    for (size_t i = 0; i < fragments->links.count; i++) {
        if (kept > 0 && by_ends(&links[i], &links[kept - 1]) == 0) {
            links[kept - 1].count += links[i].count;
            continue;
        }
        struct fragment *from = &fragments->list.items[links[i].from];
        if (from->link_count++ == 0)
            from->first_link = kept;
        links[kept++] = links[i];
    }
    fragments->links.count = kept;
}

uint32_t find_link(const struct fragments *fragments, uint32_t from, uint32_t to)
{
    if (from == NO_FRAGMENT)
        return NO_LINK;
    const struct fragment *fragment = &fragments->list.items[from];
    const struct link *found =
        bsearch(&(struct link){from, to, 0}, fragments->links.items + fragment->first_link,
                fragment->link_count, sizeof *found, by_ends);
    return found ? (uint32_t)(found - fragments->links.items) : NO_LINK;
}

void fragments_free(struct fragments *fragments)
{
    free(fragments->list.items);
    free(fragments->links.items);
    free(fragments->of_arc);
    free(fragments->of_site);
    free(fragments->unwinds);
}
