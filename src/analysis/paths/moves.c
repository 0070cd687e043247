#include "analysis/paths/moves.h"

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

static enum move_kind kind_of(const struct program *program, uint32_t arc, const struct move *move)
{
    enum bough_kind kind = arc_kind(program->subject, &program->arcs.list.items[arc]);
    if (kind == BOUGH_RETURN)
        return MOVE_RETURN;
    if (move->to == NO_FRAGMENT)
        return MOVE_NONE;
    if (program->fragments.unwinds[arc] || kind == BOUGH_SIGNAL_RETURN)
        return MOVE_UNWIND;
    if (kind == BOUGH_JUMP)
        return move->turn.ends_path || move->falls_over_end ? MOVE_JUMP : MOVE_PLAIN;
    return kind == BOUGH_CALL ? MOVE_CALL : kind == BOUGH_SIGNAL ? MOVE_SIGNAL : MOVE_AFRESH;
}

static struct move move_of(const struct program *program, uint32_t id)
{
    const struct fragments *fragments = &program->fragments;
    const struct arc *arc = &program->arcs.list.items[id];
    bool returns = arc_kind(program->subject, arc) == BOUGH_RETURN;
    struct move move = {NOWHERE,
                        arc_origin(fragments, arc),
                        fragments->of_arc[id],
                        fragments->of_site[arc->next],
                        .call = NO_FRAGMENT,
                        .ends_signal =
                            subject_site(program->subject, arc->next)->kind == BOUGH_SIGNAL_RETURN};
    uint32_t linked = returns || fragments->unwinds[id] ? NO_FRAGMENT : move.to;
    move.turn = turn_of(program, find_link(fragments, move.from, linked));
    if (returns && move.to != NO_FRAGMENT) {
        move.call = next_call_before(fragments, move.to, NO_FRAGMENT);
        move.from_call = turn_of(program, find_link(fragments, move.call, move.to));
    }
    for (uint32_t at = move.to; at != move.last; at++)
        move.falls_over_end |= turn_of(program, fragments->list.items[at].first_link).ends_path;
    move.kind = (uint8_t)kind_of(program, id, &move);
    if (move.kind == MOVE_PLAIN)
        move.plain_from = move.from;
    return move;
}

struct move *plan_moves(const struct program *program)
{
    struct move *moves = allocate(program->arcs.list.count + 1, sizeof *moves);
    moves[0] = (struct move){NOWHERE, NO_FRAGMENT, NO_FRAGMENT, .kind = MOVE_NONE};
    for (uint32_t id = 0; id < program->arcs.list.count; id++)
        moves[id + 1] = move_of(program, id);
    return moves;
}
