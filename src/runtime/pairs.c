#include "runtime/pairs.h"

#include "runtime/sections.h"

#include <bough/trace.h>

enum { FIRST_SHIFT = 64 - 10, PLACES_PER_PAIR = 3 };

static struct {
    struct pair_table table;
    size_t count;
    uint32_t node_count, nodes_written;
    struct bytes unwritten; /* Edges. */
    uint32_t last_node, last_site;
} graph;

static size_t capacity(struct pair_table table)
{
    return table.pairs ? (size_t)1 << (64 - table.shift) : 0;
}

static struct word_pair *probe(struct pair_table table, uint64_t key)
{
    struct word_pair *pair = pair_home(table, key);
    while (pair->key && pair->key != key)
        pair = pair + 1 == table.pairs + capacity(table) ? table.pairs : pair + 1;
    return pair;
}

/* Leaves room for a pair and its two nodes. */
struct pair_table pairs_table(void)
{
    struct pair_table old = graph.table;
    if ((graph.count + 3) * PLACES_PER_PAIR <= capacity(old))
        return old;
    graph.table.shift = old.pairs ? old.shift - 1 : FIRST_SHIFT;
    graph.table.pairs = map_memory(sizeof *old.pairs << (64 - graph.table.shift));
    for (size_t i = 0; i < capacity(old); i++)
        if (old.pairs[i].key)
            *probe(graph.table, old.pairs[i].key) = old.pairs[i];
    unmap_memory(old.pairs, capacity(old) * sizeof *old.pairs);
    return graph.table;
}

static struct word_pair *node_of(uint32_t word)
{
    struct word_pair *entry = probe(graph.table, pair_key(word, 0));
    if (!entry->key) {
        *entry = (struct word_pair){pair_key(word, 0), .node.id = ++graph.node_count,
                                    .irregular_link = LINK_UNWIND};
        graph.count++;
    }
    return entry;
}

uint32_t pairs_node(uint32_t word)
{
    pairs_table();
    return node_of(word)->node.id;
}

static void add_edge(uint32_t from, uint32_t to, const struct step *steps, uint32_t count,
                     uint32_t trailing)
{
    struct bytes *out = &graph.unwritten;
    bytes_number(out, encode_difference((uint64_t)from - graph.last_node));
    bytes_number(out, encode_difference((uint64_t)to - from));
    bytes_number(out, count);
    for (const struct step *step = steps; step < steps + count; step++) {
        const struct defined_site *site = site_with_id(bough_event_site(step->event));
        bool has_target = step->target != site->target;
        bytes_number(out, encode_difference((uint64_t)site->id - graph.last_site)
                                  << STEP_FLAG_BITS |
                              (has_target ? STEP_HAS_TARGET : 0) | bough_event_taken(step->event));
        bytes_number(out, step->distance);
        if (has_target)
            bytes_number(out, encode_difference(step->target - site->pc));
        graph.last_site = site->id;
    }
    bytes_number(out, trailing);
    graph.last_node = to;
}

/* Events that do not fit one edge go on through nodes of their own, whose only code is 0. */
static void add_edges(struct word_pair *pair, uint32_t before, uint32_t word,
                      const struct events *events)
{
    struct word_pair *source = node_of(before);
    uint32_t rank = source->node.edge_count++, from = source->node.id, done = 0;
    pair->codes = rank < LONG_CODE ? rank : rank << 8 | LONG_CODE;
    pair->size = rank < LONG_CODE ? 1 : LONG_CODE_SIZE;
    for (; events->count - done > MAX_EDGE_STEPS; done += MAX_EDGE_STEPS, pair->size++) {
        add_edge(from, ++graph.node_count, events->steps + done, MAX_EDGE_STEPS, 0);
        from = graph.node_count;
    }
    add_edge(from, node_of(word)->node.id, events->steps + done, events->count - done,
             events->trailing);
}

static void add_pair(struct word_pair *pair, uint32_t before, uint32_t word)
{
    struct events events;
    events_between(before, word, &events);
    bool is_irregular = events.link == LINK_CALLBACK || events.link == LINK_UNWIND;
    *pair = (struct word_pair){
        .key = pair_key(before, word),
        .instructions = events.trailing,
        .depth_change = (int8_t)((events.link == LINK_CALL) - (events.link == LINK_RETURN)),
        .irregular_link = is_irregular ? events.link : 0,
    };
    graph.count++;
    for (uint32_t i = 0; i < events.count; i++) {
        pair->instructions += events.steps[i].distance;
        pair->conditionals += site_with_id(bough_event_site(events.steps[i].event))->is_conditional;
    }
    if (events.link != LINK_CALLBACK)
        add_edges(pair, before, word, &events);
}

struct word_pair *pairs_find(uint32_t before, uint32_t word)
{
    struct pair_table table = pairs_table();
    uint64_t key = pair_key(before, word);
    struct word_pair *pair = probe(table, key), *home = pair_home(table, key);
    if (!pair->key)
        add_pair(pair, before, word);
    if (pair->executed <= home->executed)
        return pair;
    /* The busier pair gets the home. The other stays in its run of full places, so it is found. */
    struct word_pair displaced = *home;
    *home = *pair;
    *pair = displaced;
    return home;
}

void pairs_write(void)
{
    definitions_write();
    if (graph.unwritten.size == 0 && graph.node_count == graph.nodes_written)
        return;
    struct bytes *out = section_begin();
    bytes_number(out, graph.node_count - graph.nodes_written);
    bytes_number(out, PACKED_RAW);
    bytes_add(out, graph.unwritten.start, graph.unwritten.size);
    section_end(SECTION_EDGES);
    graph.nodes_written = graph.node_count;
    graph.unwritten.size = graph.last_node = graph.last_site = 0;
}

void pairs_count(void)
{
    for (size_t i = 0; i < capacity(graph.table); i++) {
        const struct word_pair *pair = &graph.table.pairs[i];
        if (!pair->executed)
            continue;
        struct events events;
        events_between((uint32_t)(pair->key >> 32), (uint32_t)pair->key, &events);
        for (uint32_t k = 0; k < events.count; k++) {
            struct defined_site *site = site_with_id(bough_event_site(events.steps[k].event));
            *(bough_event_taken(events.steps[k].event) ? &site->taken : &site->not_taken) +=
                pair->executed;
        }
    }
}

void pairs_forget(void)
{
    unmap_memory(graph.table.pairs, capacity(graph.table) * sizeof *graph.table.pairs);
    bytes_free(&graph.unwritten);
    graph = (__typeof__(graph)){0};
}
