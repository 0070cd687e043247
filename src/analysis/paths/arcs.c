#include "analysis/paths/arcs.h"

#include "trace/catalog.h"
#include "trace/steps.h"

/* Set in the key of an arc that has a mark at either end, so that the quick look-up misses it. */
#define MARKED (UINT32_C(1) << 31)

enum {
    FIRST_SLOT_COUNT = 1024,
    /* A handler that goes on no further than this past the interrupted code's start resumes it. */
    RESUMING_REACH = 256,
};

static inline bool same_key(const struct arc_slot *slot, struct arc_slot key)
{
    return ((slot->event_plus_one ^ key.event_plus_one) | (slot->next ^ key.next) |
            (slot->target ^ key.target)) == 0;
}

static inline struct arc_slot *probe(struct arc_slot *slots, size_t mask, struct arc_slot key)
{
    uint64_t mixed =
        (((uint64_t)key.event_plus_one << 32 | key.next) + key.target) * 0x9e3779b97f4a7c15;
    for (size_t i = mixed >> 32;; i++) {
        struct arc_slot *slot = &slots[i & mask];
        if (same_key(slot, key) || slot->id_plus_one == 0)
            return slot;
    }
}

static void make_room(struct arcs *arcs)
{
    if (4 * arcs->list.count < arcs->slot_count)
        return;
    size_t count = MAX(2 * arcs->slot_count, FIRST_SLOT_COUNT);
    struct arc_slot *slots = allocate(count, sizeof *slots);
    for (size_t i = 0; i < arcs->slot_count; i++)
        if (arcs->slots[i].id_plus_one)
            *probe(slots, count - 1, arcs->slots[i]) = arcs->slots[i];
    free(arcs->slots);
    arcs->slots = slots;
    arcs->slot_count = count;
}

static uint64_t start_after(const struct bough_site *sites, struct departure from)
{
    if (from.event == NO_EVENT || bough_event_taken(from.event))
        return from.target;
    const struct bough_site *site = &sites[bough_event_site(from.event)];
    return site->pc + MAX(site->length, 1);
}

static bool is_kind(const struct bough_site *sites, uint32_t event, enum bough_kind kind)
{
    return event != NO_EVENT && sites[bough_event_site(event)].kind == kind;
}

static struct departure resume(struct arcs *arcs, const struct bough_site *sites,
                               struct departure mark)
{
    if (arcs->signal_depth == 0)
        return mark;
    struct departure interrupted = arcs->interrupted[--arcs->signal_depth % NESTED_SIGNALS];
    return mark.target - start_after(sites, interrupted) <= RESUMING_REACH ? interrupted : mark;
}

static __attribute__((noinline)) uint32_t find_slowly(struct arcs *arcs, struct departure from,
                                                      uint32_t next,
                                                      const struct bough_batch *batch, size_t index)
{
    const struct bough_site *sites = batch->sites;
    if (is_kind(sites, from.event, BOUGH_SIGNAL_RETURN))
        from = resume(arcs, sites, from);
    if (sites[next].kind == BOUGH_SIGNAL) {
        arcs->interrupted[arcs->signal_depth++ % NESTED_SIGNALS] = from;
        return NO_ARC;
    }
    bool marked = from.event == NO_EVENT || site_is_mark(&sites[bough_event_site(from.event)]) ||
                  site_is_mark(&sites[next]);
    struct arc_slot key = {(from.event + 1) | (marked ? MARKED : 0), next, (uint32_t)from.target,
                           0};
    make_room(arcs);
    struct arc_slot *slot = probe(arcs->slots, arcs->slot_count - 1, key);
    if (slot->id_plus_one == 0) {
        *array_push(&arcs->list) =
            (struct arc){.start = start_after(sites, from),
                         .event = from.event,
                         .next = next,
                         .instructions = batch->distances ? batch->distances[index] : 0};
        *slot = key;
        slot->id_plus_one = (uint32_t)arcs->list.count;
    }
    return slot->id_plus_one - 1;
}

static uint32_t *begin_slice(struct arcs *arcs, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    if (slice->follows_gap) {
        arcs->last = (struct departure){slice->resumes_at, NO_EVENT};
        arcs->signal_depth = 0;
    }
    make_room(arcs);
    return array_extend(&arcs->ids, batch->count);
}

static const uint32_t *arcs_in_slice(struct arcs *arcs, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    uint32_t *ids = begin_slice(arcs, slice);
    struct departure from = arcs->last;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        struct arc_slot key = {from.event + 1, bough_event_site(batch->events[i]),
                               (uint32_t)from.target, 0};
        uint32_t id = probe(arcs->slots, arcs->slot_count - 1, key)->id_plus_one - 1;
        ids[i] =
            __builtin_expect(id != NO_ARC, 1) ? id : find_slowly(arcs, from, key.next, batch, i);
        from = (struct departure){batch->targets[i], batch->events[i]};
    }
    arcs->last = from;
    return ids;
}

/* A step nearly always leads to the site that it led to last time. */
struct step_memo {
    uint32_t site;
    uint32_t next, arc; /* `next` is no site until the step has had an arc without marks. */
};

struct arc_scan {
    struct arcs *arcs;
    const struct step *steps; /* NULL if the trace has none. */
    struct step_memo *memos;
    bool (*take)(void *context, const uint32_t *ids, size_t count);
    void *context;
};

static struct departure departure_by(const struct arc_scan *scan, uint32_t step)
{
    return (struct departure){scan->steps[step].target, scan->steps[step].event};
}

static __attribute__((noinline)) uint32_t
find_and_remember(struct arc_scan *scan, const struct bough_batch *batch, size_t index)
{
    struct step_memo *memo = &scan->memos[batch->events[index - 1]];
    uint32_t next = scan->memos[batch->events[index]].site;
    uint32_t arc =
        find_slowly(scan->arcs, departure_by(scan, batch->events[index - 1]), next, batch, index);
    if (!site_is_mark(&batch->sites[memo->site]) && !site_is_mark(&batch->sites[next]))
        *memo = (struct step_memo){memo->site, next, arc};
    return arc;
}

static const uint32_t *arcs_in_steps(struct arc_scan *scan, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    uint32_t *ids = begin_slice(scan->arcs, slice);
    const uint32_t *steps = batch->events;
    size_t count = batch->count;
    if (count == 0)
        return ids;
    const struct step_memo *memos = scan->memos, *before = &memos[steps[0]];
    ids[0] = find_slowly(scan->arcs, scan->arcs->last, before->site, batch, 0);
#pragma GCC unroll 4
    for (size_t i = 1; i < count; i++) {
        const struct step_memo *memo = &memos[steps[i]];
        ids[i] = __builtin_expect(before->next == memo->site, 1)
                     ? before->arc
                     : find_and_remember(scan, batch, i);
        before = memo;
    }
    scan->arcs->last = departure_by(scan, steps[count - 1]);
    return ids;
}

static bool scan_slice(void *context, const struct slice *slice)
{
    struct arc_scan *scan = context;
    return scan->take(scan->context,
                      scan->steps ? arcs_in_steps(scan, slice) : arcs_in_slice(scan->arcs, slice),
                      slice->batch.count);
}

bool scan_arcs(struct arcs *arcs, struct subject *subject, bool measures,
               bool (*take)(void *context, const uint32_t *ids, size_t count), void *context,
               struct bough_error *error)
{
    size_t step_count = 0;
    const struct step *steps =
        subject_is_cut(subject) ? NULL : reader_steps(subject->reader, &step_count);
    struct arc_scan arc_scan = {arcs, steps, allocate(step_count, sizeof(struct step_memo)), take,
                                context};
    for (size_t i = 0; i < step_count; i++)
        arc_scan.memos[i] =
            (struct step_memo){bough_event_site(steps[i].event), UINT32_MAX, NO_ARC};
    unsigned needs = (steps ? (ARC_FACTS & ~BOUGH_TARGETS) | TAKES_STEPS : ARC_FACTS) |
                     (measures ? BOUGH_INSTRUCTIONS : 0);
    bool done =
        run_pass_for(subject, (struct consumer){needs, scan_slice, .context = &arc_scan}, error);
    free(arc_scan.memos);
    return done;
}

struct tally {
    struct arcs *arcs;
    ARRAY(uint64_t) counts;
    bool last_missed;
};

static bool count_ids(void *context, const uint32_t *ids, size_t count)
{
    struct tally *tally = context;
    uint64_t *counts = array_extend(&tally->counts, tally->arcs->list.count + 1);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        counts[(uint32_t)(ids[i] + 1)]++;
    return true;
}

static bool count_with_misses(void *context, const struct slice *slice)
{
    const struct bough_batch *batch = &slice->batch;
    struct tally *tally = context;
    const uint32_t *ids = arcs_in_slice(tally->arcs, slice);
    count_ids(tally, ids, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        if (tally->last_missed && ids[i] != NO_ARC)
            tally->arcs->list.items[ids[i]].mispredicts++;
        tally->last_missed = slice->missed[i];
    }
    return true;
}

bool count_arcs(struct arcs *arcs, struct subject *subject, bool counts_misses,
                struct bough_error *error)
{
    const struct bough_summary *summary = bough_reader_summary(subject->reader);
    const unsigned needed = BOUGH_UNCONDITIONALS | BOUGH_TARGETS;
    if ((summary->facts & needed) != needed)
        return fail(error, "%s: lacks %s, so its control flow is unknown; use 'bough record'",
                    subject->name,
                    summary->facts & BOUGH_UNCONDITIONALS ? "targets" : "jumps, calls and returns");
    struct tally tally = {.arcs = arcs};
    struct consumer consumer = {ARC_FACTS | BOUGH_INSTRUCTIONS | NEEDS_MISSES, count_with_misses,
                                .context = &tally};
    bool done = counts_misses ? run_pass_for(subject, consumer, error)
                              : scan_arcs(arcs, subject, true, count_ids, &tally, error);
    for (size_t i = 1; i < tally.counts.count; i++)
        arcs->list.items[i - 1].count = tally.counts.items[i];
    free(tally.counts.items);
    return done;
}

void arcs_free(struct arcs *arcs)
{
    free(arcs->list.items);
    free(arcs->slots);
    free(arcs->ids.items);
}

const struct bough_site *arc_source(const struct subject *subject, const struct arc *arc)
{
    return arc->event == NO_EVENT ? NULL : subject_site(subject, bough_event_site(arc->event));
}
