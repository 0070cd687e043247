#include "runtime/events.h"

#include <bough/trace.h>

/* The outside's path has no unit and no nodes. */
static struct path path_of(uint32_t word)
{
    struct path path = {0};
    if (word != OUTSIDE_WORD)
        path_of_word(word, &path);
    return path;
}

static bool is_kind(const struct unit_node *node, enum node_kind kind)
{
    return node && node->kind == kind;
}

static void add_step(struct events *events, const struct defined_site *site, bool taken,
                     uint64_t target)
{
    events->steps[events->count++] =
        (struct step){target, bough_event(site->id, taken), events->trailing + 1};
    events->trailing = 0;
}

static struct defined_site *caller_of(const struct path *path)
{
    return is_kind(path->end, NODE_CALL) ? define_site(path->unit, path->end->site)
                                         : define_outside_site(OUTSIDE_CALL);
}

static uint32_t slot_after(const struct unit_node *node)
{
    return node->slot + (node->kind == NODE_CALL);
}

static enum link add_link(const struct path *before, const struct path *path, struct events *events)
{
    if (before->end == path->start) {
        events->trailing = is_kind(path->start, NODE_CALL);
        return LINK_NONE;
    }
    uint64_t target =
        path->start ? pc_of_slot(path->unit, slot_after(path->start)) : OUTSIDE_PC + SLOT_SIZE;
    bool returns = is_kind(before->end, NODE_RETURN), enters = is_kind(path->start, NODE_ENTRY);
    if (returns && enters)
        return LINK_CALLBACK;
    add_step(events,
             enters    ? caller_of(before)
             : returns ? define_site(before->unit, before->end->site)
                       : define_outside_site(OUTSIDE_JUMP),
             true, target);
    return enters ? LINK_CALL : returns ? LINK_RETURN : LINK_UNWIND;
}

static void add_arc(const struct known_unit *unit, const struct unit_arc *arc,
                    const struct unit_node *to, struct events *events)
{
    uint32_t slot = slot_after(&unit->nodes[arc->from]);
    if (arc->site == UNIT_NONE) {
        events->trailing += to->slot - slot;
        return;
    }
    events->trailing += unit->sites[arc->site].slot - slot;
    uint64_t target = pc_of_slot(unit, to->slot);
    const struct defined_site *site = define_site(unit, arc->site);
    if (site->is_conditional)
        add_step(events, site, arc->way == 0, site->target);
    else
        add_step(events, site, true, target);
    if (arc->jump != UNIT_NONE)
        add_step(events, define_site(unit, arc->jump), true, target);
}

void events_between(uint32_t before, uint32_t word, struct events *events)
{
    struct path last = path_of(before), path = path_of(word);
    events->count = events->trailing = 0;
    events->link = add_link(&last, &path, events);
    for (uint32_t i = 0; events->link != LINK_CALLBACK && i < path.arc_count; i++)
        add_arc(path.unit, path.arcs[i],
                i + 1 < path.arc_count ? &path.unit->nodes[path.arcs[i + 1]->from] : path.end,
                events);
}

uint32_t staying_word(uint32_t word)
{
    struct path path = path_of(word);
    if (!is_kind(path.end, NODE_CALL))
        return OUTSIDE_WORD;
    return path.unit->first_word + path.end->first_word + path.end->path_count;
}

uint32_t call_site_of(uint32_t word)
{
    struct path path = path_of(word);
    return caller_of(&path)->id;
}

bool ends_at_return(uint32_t word)
{
    return is_kind(path_of(word).end, NODE_RETURN);
}

bool in_same_function(uint32_t word, uint32_t other)
{
    struct path a = path_of(word), b = path_of(other);
    return a.end && b.end && a.unit == b.unit && a.end->function == b.end->function;
}
