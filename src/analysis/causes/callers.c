#include "analysis/causes/callers.h"

#include "analysis/clock.h"
#include "symbols/source_files.h"

/* A thin wrapper runs no more instructions than this for each time that it makes the call. */
enum { THIN_WRAPPER = 20 };

/* A library of the user's own has their source, and still a caller in the program. */
enum owner { UNKNOWN_OWNER, PROGRAM, OWN_LIBRARY, FOREIGN };

struct chain {
    uint32_t site, entry, calls[KEPT_CALLS];
};

static enum owner find_owner(const struct subject *subject, uint32_t site)
{
    const struct bough_frame *frame = bough_reader_position(subject->reader, site)->frame;
    bool has_source = frame, has_own_source = false;
    for (; frame; frame = frame->inlined_at)
        has_own_source |= !is_library_source(frame->file);
    if (site_is_in_library(subject, site))
        return has_own_source ? OWN_LIBRARY : FOREIGN;
    return has_source && !has_own_source ? FOREIGN : PROGRAM;
}

static enum owner owner_of(struct callers *callers, uint32_t site)
{
    uint8_t *owner = &array_extend(&callers->owners, site + 1)[site];
    if (*owner == UNKNOWN_OWNER)
        *owner = (uint8_t)find_owner(callers->subject, site);
    return *owner;
}

bool is_foreign(struct callers *callers, uint32_t site)
{
    return owner_of(callers, site) == FOREIGN;
}

static void take_time(struct callers *callers, const struct slice *slice, size_t context_count)
{
    uint64_t penalty =
        slice->times ? 0 : (uint64_t)(flat_penalty(callers->subject) * TICKS_PER_CYCLE);
    uint64_t *by_context = array_extend(&callers->ticks, context_count), all = 0;
    for (size_t i = 0; i < slice->batch.count; i++) {
        uint64_t ticks = slice->times ? total_ticks(&slice->times[i], 1)
                                      : (uint64_t)slice->batch.distances[i] * TICKS_PER_CYCLE / 2 +
                                            slice->missed[i] * penalty;
        by_context[slice->places[i].context] += ticks;
        all += ticks;
    }
    callers->all_ticks += all;
}

void callers_take(struct callers *callers, const struct slice *slice, size_t context_count)
{
    if (slice->times || (slice->batch.distances && !subject_is_timed(callers->subject)))
        take_time(callers, slice, context_count);
    const uint8_t *missed = slice->missed, *end = missed + slice->batch.count;
    for (const uint8_t *miss = missed; (miss = memchr(miss, 1, (size_t)(end - miss))); miss++) {
        uint32_t pair[] = {bough_event_site(slice->batch.events[miss - missed]),
                           slice->places[miss - missed].context};
        if (owner_of(callers, pair[0]) == PROGRAM)
            continue;
        uint32_t id = intern(&callers->pairs, pair, sizeof pair, NULL);
        array_extend(&callers->pair_misses, id + 1)[id]++;
    }
}

/* The innermost calls to a context that are made by code with a nearer owner than `owner`. */
static void charge(struct callers *callers, const struct context_tree *tree, uint32_t site,
                   enum owner owner, uint32_t context, double cost)
{
    struct chain chain = {site, NO_FUNCTION, {0}};
    size_t count = 0;
    for (; context != ROOT_CONTEXT && count < KEPT_CALLS;
         context = tree->nodes.items[context].parent) {
        const struct context_node *node = &tree->nodes.items[context];
        bool is_own = node->call != NO_SITE && owner_of(callers, node->call) < owner;
        if (!is_own && count > 0)
            break;
        chain.entry = count == 0 ? node->function : chain.entry;
        if (is_own)
            chain.calls[count++] = node->call;
    }
    for (; count < KEPT_CALLS; count++)
        chain.calls[count] = NO_SITE;
    uint32_t id = intern(&callers->chains, &chain, sizeof chain, NULL);
    array_extend(&callers->chain_costs, id + 1)[id] += cost;
}

void callers_read_tree(struct callers *callers, const struct context_tree *tree)
{
    for (uint32_t id = 0; id < callers->pair_misses.count; id++) {
        const uint32_t *pair = interner_key(&callers->pairs, id);
        charge(callers, tree, pair[0], owner_of(callers, pair[0]), pair[1],
               (double)callers->pair_misses.items[id]);
    }
    for (uint32_t id = 0; id < callers->ticks.count; id++) {
        uint32_t function = tree->nodes.items[id].function;
        if (callers->ticks.items[id] && function != NO_FUNCTION &&
            is_foreign(callers, callers->subject->functions.list.items[function].site))
            charge(callers, tree, NO_SITE, FOREIGN, id, (double)callers->ticks.items[id]);
    }
    interner_free(&callers->pairs);
    callers->pairs = (struct interner){0};
    callers->pair_misses.count = callers->ticks.count = 0;
}

struct function_size {
    uint64_t instructions, returns;
};

/* By function. Free them. */
static struct function_size *measure_functions(struct subject *subject)
{
    uint32_t count = subject_site_count(subject);
    struct function_size *sizes = allocate((size_t)count + 1, sizeof *sizes);
    for (uint32_t site = 0; subject->census.instructions && site < count; site++) {
        uint64_t executed = subject->census.counts[site].executed;
        uint32_t function = executed ? function_of_site(&subject->functions, site) : NO_FUNCTION;
        if (function == NO_FUNCTION)
            continue;
        sizes[function].instructions += subject->census.instructions[site];
        sizes[function].returns += subject_site(subject, site)->kind == BOUGH_RETURN ? executed : 0;
    }
    return sizes;
}

/* The innermost call that is not in a thin wrapper. A tight loop around a call is none. */
static uint32_t telling_call(struct subject *subject, const struct function_size *sizes,
                             const struct chain *chain)
{
    size_t i = 0;
    for (; i + 1 < KEPT_CALLS && chain->calls[i + 1] != NO_SITE; i++) {
        struct function_size size = sizes[function_of_site(&subject->functions, chain->calls[i])];
        uint64_t calls = subject->census.counts[chain->calls[i]].executed;
        bool loops =
            subject_site(subject, chain->calls[i])->kind == BOUGH_CALL && calls > 2 * size.returns;
        if (!size.instructions || size.instructions > THIN_WRAPPER * calls || loops)
            break;
    }
    return chain->calls[i];
}

static int by_part(const void *left, const void *right)
{
    const struct caller_share *a = left, *b = right;
    return a->part != b->part ? (a->part < b->part) - (a->part > b->part)
                              : (a->call > b->call) - (a->call < b->call);
}

void callers_conclude(struct callers *callers)
{
    struct subject *subject = callers->subject;
    struct function_size *sizes = measure_functions(subject);
    struct interner keys = {0};
    ARRAY(double) sums = {0};
    struct caller_share *worst = array_extend(&callers->worst, subject_site_count(subject));
    for (uint32_t id = 0; id < callers->chain_costs.count; id++) {
        const struct chain *chain = interner_key(&callers->chains, id);
        uint32_t key[] = {chain->site, telling_call(subject, sizes, chain), chain->entry};
        if (chain->site != NO_SITE)
            worst[chain->site].whole += callers->chain_costs.items[id];
        if (key[1] == NO_SITE || key[2] == NO_FUNCTION)
            continue;
        uint32_t sum = intern(&keys, key, sizeof key, NULL);
        array_extend(&sums, sum + 1)[sum] += callers->chain_costs.items[id];
    }
    for (uint32_t id = 0; id < sums.count; id++) {
        const uint32_t *key = interner_key(&keys, id);
        if (key[0] == NO_SITE)
            *array_push(&callers->library_calls) =
                (struct caller_share){key[1], key[2], sums.items[id], (double)callers->all_ticks};
        else if (sums.items[id] > worst[key[0]].part)
            worst[key[0]] =
                (struct caller_share){key[1], key[2], sums.items[id], worst[key[0]].whole};
    }
    qsort(array_extend(&callers->library_calls, 0), callers->library_calls.count,
          sizeof(struct caller_share), by_part);
    interner_free(&keys);
    free(sums.items);
    free(sizes);
}

struct caller_share callers_worst(const struct callers *callers, uint32_t site)
{
    struct caller_share worst = callers->worst.items[site];
    return worst.part > worst.whole / 10 ? worst : (struct caller_share){.call = NO_SITE};
}

void callers_free(struct callers *callers)
{
    free(callers->owners.items);
    free(callers->ticks.items);
    interner_free(&callers->pairs);
    free(callers->pair_misses.items);
    interner_free(&callers->chains);
    free(callers->chain_costs.items);
    free(callers->worst.items);
    free(callers->library_calls.items);
}
