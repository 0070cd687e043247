#include "analysis/paths/call_costs.h"

#include "trace/catalog.h"

/* Code that is threaded by tail calls never returns in between, so a chain has to end somewhere. */
enum { LONGEST_TAIL_CHAIN = 16, UNWIND_REACH = 4096, MOST_OPEN_CALLS = 1 << 20 };

enum effect {
    EFFECT_NONE,
    EFFECT_CALL,
    EFFECT_TAIL_CALL,
    EFFECT_RETURN,
    EFFECT_UNWIND,
    EFFECT_END
};

struct arc_effect {
    enum effect effect;
    uint32_t fragment; /* The call that it opens or closes; for unwinding, the entry it leads to. */
};

struct open_call {
    uint32_t arc, call, tail_calls;
    struct costs before;
};

struct meter {
    struct call_costs *costs;
    struct program *program;
    struct miss_model *model;
    struct arc_effect *effects;
    size_t arc_count;
    struct costs total;
    ARRAY(struct open_call) stack;
    ARRAY(uint8_t) missed;
};

bool arc_is_call(const struct program *program, uint32_t id)
{
    const struct fragments *fragments = &program->fragments;
    const struct arc *arc = &program->arcs.list.items[id];
    enum bough_kind kind = arc_kind(program->subject, arc);
    uint32_t to = fragments->of_arc[id];
    return to != NO_FRAGMENT &&
           (kind == BOUGH_CALL || (kind == BOUGH_JUMP && fragments->list.items[to].entry == to &&
                                   fragments->list.items[arc_origin(fragments, arc)].entry != to));
}

static struct arc_effect effect_of(const struct program *program, uint32_t id)
{
    const struct fragments *fragments = &program->fragments;
    const struct arc *arc = &program->arcs.list.items[id];
    enum bough_kind kind = arc_kind(program->subject, arc);
    uint32_t to = fragments->of_arc[id];
    if (arc_is_call(program, id))
        return kind == BOUGH_CALL ? (struct arc_effect){EFFECT_CALL, arc_origin(fragments, arc)}
                                  : (struct arc_effect){EFFECT_TAIL_CALL, NO_FRAGMENT};
    if (fragments->unwinds[id])
        return (struct arc_effect){EFFECT_UNWIND, fragments->list.items[to].entry};
    if (kind == BOUGH_RETURN && to != NO_FRAGMENT)
        return (struct arc_effect){EFFECT_RETURN, next_call_before(fragments, to, NO_FRAGMENT)};
    return (struct arc_effect){kind == BOUGH_GAP || kind == BOUGH_EXEC ? EFFECT_END : EFFECT_NONE,
                               0};
}

static void close_calls(struct meter *meter, size_t depth)
{
    while (meter->stack.count > depth) {
        const struct open_call *call = &meter->stack.items[--meter->stack.count];
        for (size_t i = 0; i < COST_KINDS; i++)
            meter->costs->by_arc[call->arc].of[i] += meter->total.of[i] - call->before.of[i];
    }
}

static void open_call(struct meter *meter, uint32_t arc, uint32_t call)
{
    if (meter->stack.count == MOST_OPEN_CALLS)
        close_calls(meter, 0);
    uint32_t tail_calls = 0;
    if (call == NO_FRAGMENT && meter->stack.count > 0) {
        tail_calls = meter->stack.items[meter->stack.count - 1].tail_calls;
        if (tail_calls == LONGEST_TAIL_CHAIN)
            close_calls(meter, meter->stack.count - 1);
        else
            tail_calls++;
    }
    *array_push(&meter->stack) = (struct open_call){arc, call, tail_calls, meter->total};
}

static void follow_arc(struct meter *meter, uint32_t arc)
{
    struct arc_effect what = meter->effects[arc];
    if (what.effect == EFFECT_CALL || what.effect == EFFECT_TAIL_CALL) {
        open_call(meter, arc, what.fragment);
        return;
    }
    if (what.effect == EFFECT_END)
        close_calls(meter, 0);
    const struct fragment *fragments = meter->program->fragments.list.items;
    size_t floor = meter->stack.count - MIN(meter->stack.count, UNWIND_REACH);
    for (size_t depth = meter->stack.count; depth-- > floor;) {
        uint32_t call = meter->stack.items[depth].call;
        if (call != NO_FRAGMENT &&
            what.fragment == (what.effect == EFFECT_RETURN ? call : fragments[call].entry)) {
            close_calls(meter, depth);
            return;
        }
    }
}

static void charge(struct meter *meter, uint32_t site, enum cost_kind kind, uint64_t amount)
{
    meter->costs->by_site[site].of[kind] += amount;
    meter->total.of[kind] += amount;
}

static bool take_batch(void *context, const struct bough_batch *batch)
{
    struct meter *meter = context;
    const uint32_t *arcs = arcs_in_batch(&meter->program->arcs, batch);
    if (meter->program->arcs.list.count != meter->arc_count)
        return false;
    uint8_t *missed = array_extend(&meter->missed, batch->count);
    meter->model->run(meter->model, batch, missed);
    for (size_t i = 0; i < batch->count; i++) {
        if (arcs[i] != NO_ARC && meter->effects[arcs[i]].effect != EFFECT_NONE)
            follow_arc(meter, arcs[i]);
        uint32_t id = bough_event_site(batch->events[i]);
        const struct bough_site *site = &batch->sites[id];
        charge(meter, id, COST_INSTRUCTIONS, batch->distances ? batch->distances[i] : 0);
        bool conditional = site_is_conditional(site);
        if (conditional || (site->flags & BOUGH_INDIRECT && site->kind <= BOUGH_CALL)) {
            charge(meter, id, conditional ? COST_CONDITIONALS : COST_INDIRECTS, 1);
            charge(meter, id, conditional ? COST_CONDITIONAL_MISSES : COST_INDIRECT_MISSES,
                   missed[i]);
        }
    }
    return true;
}

bool measure_call_costs(struct call_costs *costs, struct program *program, struct miss_model *model,
                        struct bough_error *error)
{
    struct subject *subject = program->subject;
    size_t count = program->arcs.list.count;
    *costs = (struct call_costs){allocate(subject_site_count(subject), sizeof(struct costs)),
                                 allocate(count, sizeof(struct costs))};
    struct meter meter = {costs, program, model, allocate(count, sizeof *meter.effects),
                          .arc_count = count};
    for (uint32_t id = 0; id < count; id++)
        meter.effects[id] = effect_of(program, id);
    struct scan scan = {ARC_FACTS | BOUGH_INSTRUCTIONS, .take = take_batch, .context = &meter};
    bool done =
        model->begin_trace(model, bough_reader_summary(subject->reader), subject->name, error) &&
        subject_scan(subject, &scan, error);
    close_calls(&meter, 0);
    free(meter.effects);
    free(meter.stack.items);
    free(meter.missed.items);
    return done && (program->arcs.list.count == count ||
                    fail(error, "%s: changed while it was read; try again", subject->name));
}
