#include "analysis/paths/actions.h"

#include "analysis/paths/path_table.h"

#define NOWHERE (NO_FRAGMENT - 1)

struct turn turn_of(const struct program *program, uint32_t link)
{
    uint32_t id = link == NO_LINK ? NO_EDGE : program->edge_of_link[link];
    if (id == NO_EDGE)
        return (struct turn){0};
    const struct fragment *from =
        &program->fragments.list.items[program->fragments.links.items[link].from];
    const struct cfg *cfg = &program->functions.items[from->function].cfg;
    const struct cfg_block *block = &cfg->blocks.items[from->block];
    const struct cfg_edge *edge = &cfg->edges.items[id];
    return (struct turn){id - block->first_edge, choice_bits(block->edge_count),
                         edge_ends_path(edge), edge->is_back};
}

static enum action_kind kind_of(const struct program *program, uint32_t arc,
                                const struct action *action)
{
    enum bough_kind kind = arc_kind(program->subject, &program->arcs.list.items[arc]);
    if (kind == BOUGH_RETURN)
        return ACTION_RETURN;
    if (action->to == NO_FRAGMENT)
        return ACTION_NONE;
    if (program->fragments.unwinds[arc] || kind == BOUGH_SIGNAL_RETURN)
        return ACTION_UNWIND;
    if (kind == BOUGH_JUMP)
        return action->turn.ends_path || action->falls_over_end ? ACTION_JUMP : ACTION_PLAIN;
    return kind == BOUGH_CALL ? ACTION_CALL : kind == BOUGH_SIGNAL ? ACTION_SIGNAL : ACTION_AFRESH;
}

static struct action action_of(const struct program *program, uint32_t id)
{
    const struct fragments *fragments = &program->fragments;
    const struct arc *arc = &program->arcs.list.items[id];
    bool returns = arc_kind(program->subject, arc) == BOUGH_RETURN;
    struct action action = {NOWHERE,
                            arc_origin(fragments, arc),
                            fragments->of_arc[id],
                            fragments->of_site[arc->next],
                            .call = NO_FRAGMENT,
                            .ends_signal = subject_site(program->subject, arc->next)->kind ==
                                           BOUGH_SIGNAL_RETURN};
    uint32_t linked = returns || fragments->unwinds[id] ? NO_FRAGMENT : action.to;
    action.turn = turn_of(program, find_link(fragments, action.from, linked));
    if (returns && action.to != NO_FRAGMENT) {
        action.call = next_call_before(fragments, action.to, NO_FRAGMENT);
        action.from_call = turn_of(program, find_link(fragments, action.call, action.to));
    }
    for (uint32_t at = action.to; at != action.last; at++)
        action.falls_over_end |= turn_of(program, fragments->list.items[at].first_link).ends_path;
    action.kind = (uint8_t)kind_of(program, id, &action);
    if (action.kind == ACTION_PLAIN)
        action.plain_from = action.from;
    return action;
}

struct action *plan_actions(const struct program *program)
{
    struct action *actions = allocate(program->arcs.list.count + 1, sizeof *actions);
    actions[0] = (struct action){NOWHERE, NO_FRAGMENT, NO_FRAGMENT, .kind = ACTION_NONE};
    for (uint32_t id = 0; id < program->arcs.list.count; id++)
        actions[id + 1] = action_of(program, id);
    return actions;
}
