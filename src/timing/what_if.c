#include "timing/what_if.h"

#include "base/interner.h"
#include "timing/branchless.h"

#include <math.h>

enum {
    STRETCH_EVENTS = 4096,
    MOST_STRETCHES = 256,
    MOST_TRIED = 16,
    /* A trial stops at the first of these, and means nothing below the second. */
    ENOUGH_MISSES = 1500,
    FEWEST_MISSES = 12,
};

static void free_stretch(struct timed_stretch *stretch)
{
    free(stretch->events.items);
    free(stretch->outcomes.items);
    free(stretch->missed_sites.items);
}

static void drop_odd_stretches(struct timed_excerpt *excerpt)
{
    struct timed_stretch *stretches = excerpt->stretches.items;
    for (size_t i = 0; i < excerpt->stretches.count; i++)
        if (i % 2)
            free_stretch(&stretches[i]);
        else
            stretches[i / 2] = stretches[i];
    excerpt->stretches.count /= 2;
    excerpt->halvings++;
}

static void extend(struct timed_excerpt *excerpt, const struct timed_event *events, size_t count,
                   const struct cache_outcome *outcomes, size_t instructions)
{
    if (excerpt->offered % STRETCH_EVENTS == 0) {
        if (excerpt->stretches.count == MOST_STRETCHES)
            drop_odd_stretches(excerpt);
        (void)array_push(&excerpt->stretches);
    }
    struct timed_stretch *stretch = &excerpt->stretches.items[excerpt->stretches.count - 1];
    size_t before = stretch->events.count, outcomes_before = stretch->outcomes.count;
    memcpy(array_extend(&stretch->events, before + count) + before, events, count * sizeof *events);
    if (outcomes)
        memcpy(array_extend(&stretch->outcomes, outcomes_before + instructions) + outcomes_before,
               outcomes, instructions * sizeof *outcomes);
    for (size_t i = 0; i < count; i++)
        if (events[i].missed || events[i].kind & SELECT)
            *array_push(&stretch->missed_sites) = bough_event_site(events[i].event);
}

void timed_excerpt_append(struct timed_excerpt *excerpt, const struct timed_event *events,
                          size_t count, const struct cache_outcome *outcomes)
{
    while (count > 0) {
        size_t part = MIN(count, STRETCH_EVENTS - excerpt->offered % STRETCH_EVENTS),
               instructions = 0;
        for (size_t i = 0; outcomes && i < part; i++)
            instructions += events[i].block->instructions;
        if (excerpt->offered / STRETCH_EVENTS % (UINT64_C(1) << excerpt->halvings) == 0)
            extend(excerpt, events, part, outcomes, instructions);
        excerpt->offered += part;
        events += part;
        outcomes = outcomes ? outcomes + instructions : NULL;
        count -= part;
    }
}

void timed_excerpt_free(struct timed_excerpt *excerpt)
{
    for (size_t i = 0; i < excerpt->stretches.count; i++)
        free_stretch(&excerpt->stretches.items[i]);
    free(excerpt->stretches.items);
}

static bool is_among(uint32_t site, const uint32_t *sites, size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count; i++)
        found |= sites[i] == site;
    return found;
}

struct selection {
    const struct timed_stretch *stretches[MOST_TRIED];
    size_t count, misses;
};

/* Stretches in which the sites missed, taken in an order that spreads them over the run. */
static struct selection select_stretches(const struct timed_excerpt *excerpt, const uint32_t *sites,
                                         size_t count)
{
    enum { ODD_STRIDE = 317 };
    struct selection selection = {0};
    for (size_t i = 0; i < MOST_STRETCHES && selection.count < MOST_TRIED &&
                       (selection.misses < ENOUGH_MISSES || selection.count < MOST_TRIED / 4);
         i++) {
        size_t index = i * ODD_STRIDE % MOST_STRETCHES, misses = 0;
        if (index >= excerpt->stretches.count)
            continue;
        const struct timed_stretch *stretch = &excerpt->stretches.items[index];
        for (size_t k = 0; k < stretch->missed_sites.count; k++)
            misses += is_among(stretch->missed_sites.items[k], sites, count);
        if (misses > 0)
            selection.stretches[selection.count++] = stretch;
        selection.misses += misses;
    }
    return selection;
}

static double cycles_of(const struct what_if *trial, const struct timed_event *events, size_t count,
                        const struct cache_outcome *outcomes)
{
    struct timing_job job = {trial->cpu, trial->penalty,
                             events,     count,
                             outcomes,   .times = allocate(count, sizeof *job.times)};
    uint64_t ticks = back_end_run(&job);
    free(job.times);
    return (double)ticks / TICKS_PER_CYCLE;
}

double saving_if_predicted(const struct what_if *trial, const uint32_t *sites, size_t count)
{
    struct selection selection = select_stretches(trial->excerpt, sites, count);
    if (selection.misses < FEWEST_MISSES)
        return NAN;
    struct timed_event *changed = allocate(STRETCH_EVENTS, sizeof *changed);
    double saving = 0;
    for (size_t i = 0; i < selection.count; i++) {
        const struct timed_stretch *stretch = selection.stretches[i];
        for (size_t k = 0; k < stretch->events.count; k++) {
            changed[k] = stretch->events.items[k];
            changed[k].missed =
                changed[k].missed && !is_among(bough_event_site(changed[k].event), sites, count);
        }
        saving += cycles_of(trial, stretch->events.items, stretch->events.count,
                            stretch->outcomes.items) -
                  cycles_of(trial, changed, stretch->events.count, stretch->outcomes.items);
    }
    free(changed);
    return saving / (double)selection.misses;
}

/* The side that did not run has no addresses, so neither timing has the caches. */
double saving_if_branchless(const struct what_if *trial, uint32_t site)
{
    struct selection selection = select_stretches(trial->excerpt, &site, 1);
    struct if_conversion conversion = {.site = site};
    for (size_t i = 0; i < selection.count; i++)
        conversion_study(&conversion, selection.stretches[i]->events.items,
                         selection.stretches[i]->events.count);
    if (selection.misses < FEWEST_MISSES || !conversion_plan(&conversion, trial->cpu))
        return NAN;
    struct timed_event *changed = allocate(STRETCH_EVENTS, sizeof *changed);
    double saving = 0;
    for (size_t i = 0; i < selection.count; i++) {
        const struct timed_stretch *stretch = selection.stretches[i];
        size_t count =
            conversion_apply(&conversion, stretch->events.items, stretch->events.count, changed);
        saving += cycles_of(trial, stretch->events.items, stretch->events.count, NULL) -
                  cycles_of(trial, changed, count, NULL);
    }
    free(changed);
    free(conversion.merged);
    return saving / (double)selection.misses;
}

/* The block's last operation is the conditional move. The branch comes last in its place, since it
 * finds a misprediction out. */
static struct timed_block *with_branch(const struct timed_block *block, bool moves)
{
    struct planned_operation *plan = allocate(block->count + 1, sizeof *plan);
    memcpy(plan, block->plan, block->count * sizeof *plan);
    struct planned_operation *move = &plan[block->count - 1], *branch = move + moves;
    *branch = *move;
    for (size_t i = 0; i < MOST_SOURCES; i++) {
        uint8_t source = move->operation.sources[i];
        if (source == FLAGS_REGISTER || source == move->operation.results[0])
            move->operation.sources[i] = NO_REGISTER;
        branch->operation.sources[i] = i == 0 ? FLAGS_REGISTER : NO_REGISTER;
    }
    move->operation.latency *= !moves;
    branch->operation.results[0] = DISCARDED_VALUE;
    struct timed_block *changed = timed_block_like(block, plan, block->count + moves);
    free(plan);
    return changed;
}

double saving_if_branched(const struct what_if *trial, uint32_t site)
{
    struct selection selection = select_stretches(trial->excerpt, &site, 1);
    if (selection.misses < FEWEST_MISSES)
        return NAN;
    struct timed_event *changed = allocate(STRETCH_EVENTS, sizeof *changed);
    struct interner keys = {0};
    ARRAY(struct timed_block *) blocks = {0};
    double saving = 0;
    for (size_t i = 0; i < selection.count; i++) {
        const struct timed_stretch *stretch = selection.stretches[i];
        for (size_t k = 0; k < stretch->events.count; k++) {
            struct timed_event event = changed[k] = stretch->events.items[k];
            if (bough_event_site(event.event) != site || event.block->count == 0)
                continue;
            uintptr_t key[] = {(uintptr_t)event.block, event.kind & SELECT_MOVES};
            uint32_t id = intern(&keys, key, sizeof key, NULL);
            if (id == blocks.count)
                *array_push(&blocks) = with_branch(event.block, event.kind & SELECT_MOVES);
            changed[k].block = array_extend(&blocks, id + 1)[id];
            changed[k].missed = event.kind & SELECT_WOULD_MISS;
        }
        saving += cycles_of(trial, stretch->events.items, stretch->events.count,
                            stretch->outcomes.items) -
                  cycles_of(trial, changed, stretch->events.count, stretch->outcomes.items);
    }
    for (size_t i = 0; i < blocks.count; i++)
        free(blocks.items[i]);
    free(blocks.items);
    interner_free(&keys);
    free(changed);
    return saving / (double)selection.misses;
}
