/* The function is an automaton that reads edges. Its state is the longest end of the history that
 * begins some kept context, as in Aho and Corasick's matching. Moore's method then merges the
 * states that no continuation tells apart. */
#include "graph/reconcile.h"

/* State 0 is the empty prefix; state N is a shorter state and a symbol, the key N - 1. */
struct automaton {
    const struct histories *histories;
    struct interner prefixes;
};

void histories_add(struct histories *histories, struct context context, uint32_t edge,
                   uint64_t count)
{
    *array_push(&histories->windows) =
        (struct counted_window){(uint32_t)histories->symbols.count, context.length + 1, count};
    for (uint32_t i = 0; i < context.length; i++)
        *array_push(&histories->symbols) = context.edges[i];
    *array_push(&histories->symbols) = edge + 1;
}

void histories_free(struct histories *histories)
{
    free(histories->remembered);
    free(histories->predicted);
    free(histories->symbols.items);
    free(histories->windows.items);
}

static struct context context_of_window(const struct histories *histories, size_t index)
{
    const struct counted_window *window = &histories->windows.items[index];
    return (struct context){histories->symbols.items + window->first, window->length - 1};
}

struct history_trees grow_trees(const struct histories *histories)
{
    struct history_trees trees = {0};
    for (size_t i = 0; i < histories->windows.count; i++) {
        struct context context = context_of_window(histories, i);
        uint32_t edge = context.edges[context.length] - 1;
        uint32_t block = histories->cfg->edges.items[edge].from;
        if (histories->predicted[block])
            trees_add(&trees, block, context, edge - histories->cfg->blocks.items[block].first_edge,
                      histories->windows.items[i].count);
    }
    return trees;
}

static void collect_prefixes(struct automaton *automaton, const struct history_trees *trees)
{
    const struct history_node *nodes = trees->nodes.items;
    for (uint32_t id = 0; id < trees->nodes.count; id++) {
        uint32_t state = 0;
        for (uint32_t node = id; nodes[id].is_kept && nodes[node].parent != NO_NODE;
             node = nodes[node].parent)
            state = 1 + intern(&automaton->prefixes, (uint32_t[]){state, nodes[node].edge},
                               2 * sizeof state, NULL);
    }
}

/* Fills the end of `room`. */
static struct context spell(const struct automaton *automaton, uint32_t state,
                            uint32_t room[static MAX_DEPTH])
{
    uint32_t length = 0;
    for (; state > 0; length++) {
        const uint32_t *key = interner_key(&automaton->prefixes, state - 1);
        room[MAX_DEPTH - 1 - length] = key[1];
        state = key[0];
    }
    return (struct context){room + MAX_DEPTH - length, length};
}

static uint32_t state_of(const struct automaton *automaton, struct context history)
{
    for (uint32_t first = 0; first < history.length; first++) {
        uint32_t state = 0, next = first;
        do
            state = 1 + interner_find(&automaton->prefixes,
                                      (uint32_t[]){state, history.edges[next]}, 2 * sizeof state);
        while (state > 0 && ++next < history.length);
        if (state > 0)
            return state;
    }
    return 0;
}

static uint64_t step(void *context, uint64_t state, uint32_t edge)
{
    const struct automaton *automaton = context;
    if (!automaton->histories->remembered[automaton->histories->cfg->edges.items[edge].from])
        return state;
    uint32_t room[MAX_DEPTH + 1];
    struct context history = spell(automaton, (uint32_t)state, room);
    room[MAX_DEPTH] = edge + 1;
    history.length++;
    return state_of(automaton, history);
}

/* Splits classes until the members of each lead to the same classes. Classes are numbered in the
 * order of their first members. */
static void refine(const struct copy_graph *graph, uint32_t *classes)
{
    uint32_t *next = allocate(graph->copies.count, sizeof *next);
    ARRAY(uint32_t) key = {0};
    for (uint32_t before = UINT32_MAX, count = 0; count != before;) {
        struct interner signatures = {0};
        for (uint32_t id = 0; id < graph->copies.count; id++) {
            uint32_t ways = copied_block(graph, id)->edge_count;
            array_extend(&key, ways + 1)[ways] = classes[id];
            for (uint32_t way = 0; way < ways; way++) {
                uint32_t to = copy_ways(graph, id)[way].to;
                key.items[way] = to == CFG_EXIT ? to : classes[to];
            }
            next[id] = intern(&signatures, key.items, (ways + 1) * sizeof *key.items, NULL);
        }
        memcpy(classes, next, graph->copies.count * sizeof *next);
        before = count;
        count = interner_count(&signatures);
        interner_free(&signatures);
    }
    free(key.items);
    free(next);
}

static struct copy_graph quotient(const struct copy_graph *graph, const uint32_t *classes)
{
    struct copy_graph merged = {.cfg = graph->cfg};
    array_extend(&merged.copies, 0);
    array_extend(&merged.ways, 0);
    for (uint32_t id = 0; id < graph->copies.count; id++) {
        if (classes[id] < merged.copies.count)
            continue;
        *array_push(&merged.copies) =
            (struct block_copy){graph->copies.items[id].block, (uint32_t)merged.ways.count};
        for (uint32_t way = 0; way < copied_block(graph, id)->edge_count; way++) {
            uint32_t to = copy_ways(graph, id)[way].to;
            *array_push(&merged.ways) = (struct copy_way){to == CFG_EXIT ? to : classes[to], 0};
        }
    }
    return merged;
}

struct copy_graph reconcile(const struct histories *histories, const struct history_trees *trees)
{
    struct automaton automaton = {.histories = histories};
    collect_prefixes(&automaton, trees);
    uint64_t *states;
    struct copy_graph all = copy_graph_explore(
        histories->cfg, state_of(&automaton, (struct context){(uint32_t[]){0}, 1}), step,
        &automaton, &states);
    struct interner places = {0};
    uint32_t *classes = allocate(all.copies.count, sizeof *classes), room[MAX_DEPTH];
    for (uint32_t id = 0; id < all.copies.count; id++) {
        uint32_t place[] = {all.copies.items[id].block, (uint32_t)states[id]};
        intern(&places, place, sizeof place, NULL);
        classes[id] =
            2 * place[0] + trees_predict(trees, place[0], spell(&automaton, place[1], room));
    }
    refine(&all, classes);
    struct copy_graph merged = quotient(&all, classes);
    for (size_t i = 0; i < histories->windows.count; i++) {
        struct context context = context_of_window(histories, i);
        uint32_t edge = context.edges[context.length] - 1;
        uint32_t place[] = {histories->cfg->edges.items[edge].from, state_of(&automaton, context)};
        /* After a longjmp, a history need not be a path. */
        uint32_t id = interner_find(&places, place, sizeof place);
        if (id != INTERNER_ABSENT)
            copy_way(&merged, classes[id], edge)->count += histories->windows.items[i].count;
    }
    interner_free(&automaton.prefixes);
    interner_free(&places);
    copy_graph_free(&all);
    free(states);
    free(classes);
    return merged;
}
