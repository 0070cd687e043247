/* A call starts a history of its own and its return restores the caller's, since copying blocks can
 * carry no history across either. A trace without calls has one history. */
#include "analysis/correlation/training.h"

#include "analysis/correlation/steadiness.h"
#include "analysis/correlation/successions.h"
#include "analysis/correlation/windows.h"
#include "analysis/pass.h"
#include "base/text.h"
#include "symbols/site_cells.h"
#include "trace/layout.h"

#define NO_DECISION UINT32_MAX

struct site_role {
    bool is_known, is_inlinable, leaves_block;
    const struct traced_function *function;
    uint32_t slot, block, decision;
    uint32_t edges[2]; /* Of a conditional, by way. */
    struct steadiness steadiness;
};

struct frame {
    const struct traced_function *function;
    uint32_t history, crossing;
    uint32_t call, caller; /* Its slot in that frame, if it could be inlined there. */
    bool is_open;
    struct path_cursor path;
};

struct trainer {
    struct profile *profile;
    struct subject *subject;
    struct traced_code code;
    struct window_counter own, crossing;
    struct succession_counter successions;
    ARRAY(struct site_role) roles;
    ARRAY(struct frame) frames; /* By the call stack's numbers. */
    /* The call just made: its frame and its slot. */
    bool has_called;
    uint32_t caller, call;
};

static uint32_t define_decision(struct trainer *trainer, uint32_t site,
                                const struct site_role *role, enum decision_kind kind)
{
    struct site_cells cells = site_cells_of(trainer->subject->locator, site);
    uint32_t id = profile_add_decision(
        trainer->profile,
        (struct decision){role->function ? role->function->id : NO_FUNCTION, role->slot, kind,
                          .module = cells.module, .address = cells.address,
                          .symbol = cells.function, .file = cells.file, .where = cells.where,
                          .line = cells.line});
    site_cells_free(&cells);
    return id;
}

static struct site_role learn_role(struct trainer *trainer, const struct bough_site *site,
                                   uint32_t id)
{
    struct site_role role = {
        .is_known = true, .decision = NO_DECISION, .steadiness.history = FIRST_HISTORY};
    bool is_conditional = site->flags & BOUGH_CONDITIONAL;
    bool decides = is_conditional || (site->kind == BOUGH_JUMP && site->flags & BOUGH_INDIRECT);
    enum decision_kind kind = is_conditional ? DECISION_BRANCH : DECISION_MULTIWAY;
    role.function = traced_function_at(&trainer->code, site->pc, &role.slot);
    if (role.function) {
        const struct code_graph *graph = &role.function->graph;
        const struct code_block *block = code_graph_block(graph, role.slot);
        role.block = (uint32_t)(block - graph->blocks.items);
        role.leaves_block = block->kind == BLOCK_INVOKE ? role.slot > block->last_slot
                                                        : decides && role.slot == block->last_slot;
        kind = role.slot < block->last_slot ? DECISION_SELECT : kind;
        for (size_t i = 0; i < graph->inlinable_calls.count; i++)
            role.is_inlinable |= graph->inlinable_calls.items[i] == role.slot;
    }
    if (decides && (role.function || trainer->code.functions.count == 0))
        role.decision =
            define_decision(trainer, id, &role, is_conditional ? kind : DECISION_MULTIWAY);
    for (uint64_t way = 0; way < 2 && role.decision != NO_DECISION && is_conditional; way++)
        role.edges[way] =
            profile_add_edge(trainer->profile, (struct profile_edge){way, role.decision, NO_CALL});
    return role;
}

static struct frame *frame_at(struct trainer *trainer, struct whereabouts place,
                              const struct traced_function *function, bool starts_stream)
{
    struct frame *frame = &array_extend(&trainer->frames, place.frame + 1)[place.frame];
    bool has_called = trainer->has_called;
    trainer->has_called = false;
    if (!place.opens_frame && frame->is_open && frame->function == function)
        return frame;
    bool is_entry = place.opens_frame && (has_called || place.enters || starts_stream);
    uint32_t id = function ? function->id : NO_FUNCTION;
    *frame = (struct frame){function,
                            windows_start(&trainer->own, id, is_entry),
                            .call = is_entry && has_called ? trainer->call : NO_CALL,
                            .caller = trainer->caller,
                            .is_open = true,
                            .path.is_lost = !is_entry};
    if (function && function->graph.inlinable_calls.count > 0)
        frame->crossing = windows_start(&trainer->crossing, id, is_entry);
    return frame;
}

static void take_call(struct trainer *trainer, const struct frame *frame,
                      const struct site_role *role, uint64_t target)
{
    uint32_t slot;
    const struct traced_function *callee = traced_function_at(&trainer->code, target, &slot);
    trainer->has_called = true;
    trainer->caller = (uint32_t)(frame - trainer->frames.items);
    trainer->call = role->is_inlinable ? role->slot : NO_CALL;
    if (callee)
        trainer->profile->functions.items[callee->id].entries++;
}

static void take_edge(struct trainer *trainer, struct frame *frame, uint32_t edge)
{
    frame->history = windows_take(&trainer->own, frame->history, edge);
    if (frame->function && frame->function->graph.inlinable_calls.count > 0)
        frame->crossing = windows_take(&trainer->crossing, frame->crossing, edge);
    if (frame->call != NO_CALL) {
        struct frame *caller = &trainer->frames.items[frame->caller];
        struct profile_edge inside = *profile_edge(trainer->profile, edge);
        inside.call = frame->call;
        caller->crossing = windows_take(&trainer->crossing, caller->crossing,
                                        profile_add_edge(trainer->profile, inside));
    }
}

/* The block's number of edges if none leads there. */
static uint32_t way_to(const struct site_role *role, uint64_t target)
{
    const struct traced_function *function = role->function;
    const struct cfg_block *block = &function->cfg.blocks.items[role->block];
    uint32_t way = 0;
    for (; way < block->edge_count; way++) {
        uint32_t to = function->cfg.edges.items[block->first_edge + way].to;
        if (to != CFG_EXIT &&
            function->entry + (uint64_t)function->graph.blocks.items[to].slot * SLOT_SIZE == target)
            break;
    }
    return way;
}

static void take_jump(struct trainer *trainer, struct frame *frame, const struct site_role *role,
                      bool is_conditional, bool taken, uint64_t target)
{
    uint64_t way = is_conditional ? !taken : role->function ? way_to(role, target) : target;
    if (role->function) {
        if (!role->leaves_block || way >= role->function->cfg.blocks.items[role->block].edge_count)
            return;
        successions_take(&trainer->successions, role->function, &frame->path, role->block,
                         (uint32_t)way);
    }
    if (role->decision != NO_DECISION)
        take_edge(trainer, frame,
                  is_conditional
                      ? role->edges[way]
                      : profile_add_edge(trainer->profile,
                                         (struct profile_edge){way, role->decision, NO_CALL}));
}

static void count_outcome(struct trainer *trainer, struct site_role *role, bool taken, bool missed)
{
    struct decision *decision = &trainer->profile->decisions.items[role->decision];
    bool is_steady = steadiness_take(&role->steadiness, taken);
    decision->executed++;
    decision->mispredicts += missed;
    decision->taken += taken;
    decision->steady += is_steady;
    decision->steady_mispredicts += is_steady && missed;
}

static bool is_full(const struct trainer *trainer)
{
    return trainer->own.steps.count + trainer->crossing.steps.count > MAX_PROFILE_ROWS;
}

static bool take_slice(void *context, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    struct trainer *trainer = context;
    trainer->has_called &= !slice->follows_gap;
    struct site_role *roles = array_extend(&trainer->roles, batch->site_count);
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t id = bough_event_site(batch->events[i]);
        const struct bough_site *site = &batch->sites[id];
        if (site_is_mark(site)) {
            trainer->has_called = false;
            continue;
        }
        if (!roles[id].is_known)
            roles[id] = learn_role(trainer, site, id);
        struct site_role *role = &roles[id];
        struct frame *frame =
            frame_at(trainer, slice->places[i], role->function, batch->starts_stream && i == 0);
        uint64_t target = batch->targets ? batch->targets[i] : 0;
        bool is_conditional = site->flags & BOUGH_CONDITIONAL;
        bool taken = bough_event_taken(batch->events[i]);
        if (is_conditional && role->decision != NO_DECISION)
            count_outcome(trainer, role, taken, slice->missed && slice->missed[i]);
        if (role->decision != NO_DECISION || role->leaves_block)
            take_jump(trainer, frame, role, is_conditional, taken, target);
        if (site->kind == BOUGH_CALL && taken)
            take_call(trainer, frame, role, target);
        else if (site->kind == BOUGH_RETURN && taken && role->function)
            successions_take(&trainer->successions, role->function, &frame->path, role->block, 0);
    }
    return !is_full(trainer);
}

bool profile_train(struct profile *profile, struct subject *subject, uint32_t depth,
                   struct bough_error *error)
{
    profile_init(profile, depth);
    struct trainer trainer = {profile, subject, .own = {depth, .kind = ROW_WINDOW},
                              .crossing = {depth, .kind = ROW_CROSSING}};
    bool done = traced_code_read(&trainer.code, subject, profile, error);
    /* Only the compiler's optimiser reads the misses. */
    unsigned needs = NEEDS_STACK | (trainer.code.functions.count > 0 ? NEEDS_MISSES : 0);
    done =
        done &&
        run_pass_for(subject, (struct consumer){needs, take_slice, .context = &trainer}, error) &&
        (!is_full(&trainer) || fail(error, "%s: more than %s distinct histories; lower -k",
                                    subject->name, with_commas(MAX_PROFILE_ROWS).text));
    windows_finish(&trainer.own, profile);
    windows_finish(&trainer.crossing, profile);
    successions_finish(&trainer.successions, profile);
    traced_code_free(&trainer.code);
    free(trainer.roles.items);
    free(trainer.frames.items);
    return done;
}
