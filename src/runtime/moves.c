#include "runtime/moves.h"

#include "runtime/sections.h"

#include <bough/trace.h>

enum { FIRST_SHIFT = 64 - 10, PLACES_PER_MOVE = 3 };

static struct {
    struct move_table table;
    size_t count;
    uint32_t node_count, nodes_written;
    struct bytes unwritten; /* Edges. */
    uint32_t last_node, last_site;
} graph;

static size_t capacity(struct move_table table)
{
    return table.moves ? (size_t)1 << (64 - table.shift) : 0;
}

static struct move *probe(struct move_table table, uint64_t key)
{
    struct move *move = move_home(table, key);
    while (move->key && move->key != key)
        move = move + 1 == table.moves + capacity(table) ? table.moves : move + 1;
    return move;
}

/* Leaves room for a move and its two nodes. */
struct move_table moves_table(void)
{
    struct move_table old = graph.table;
    if ((graph.count + 3) * PLACES_PER_MOVE <= capacity(old))
        return old;
    graph.table.shift = old.moves ? old.shift - 1 : FIRST_SHIFT;
    graph.table.moves = map_memory(sizeof *old.moves << (64 - graph.table.shift));
    for (size_t i = 0; i < capacity(old); i++)
        if (old.moves[i].key)
            *probe(graph.table, old.moves[i].key) = old.moves[i];
    unmap_memory(old.moves, capacity(old) * sizeof *old.moves);
    return graph.table;
}

static struct move *node_of(uint32_t word)
{
    struct move *entry = probe(graph.table, move_key(word, 0));
    if (!entry->key) {
        *entry = (struct move){move_key(word, 0), .node.id = ++graph.node_count,
                               .irregular_link = LINK_UNWIND};
        graph.count++;
    }
    return entry;
}

uint32_t moves_node(uint32_t word)
{
    moves_table();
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
static void add_edges(struct move *move, uint32_t before, uint32_t word,
                      const struct events *events)
{
    struct move *source = node_of(before);
    uint32_t rank = source->node.edge_count++, from = source->node.id, done = 0;
    move->codes = rank < LONG_CODE ? rank : rank << 8 | LONG_CODE;
    move->size = rank < LONG_CODE ? 1 : LONG_CODE_SIZE;
    for (; events->count - done > MAX_EDGE_STEPS; done += MAX_EDGE_STEPS, move->size++) {
        add_edge(from, ++graph.node_count, events->steps + done, MAX_EDGE_STEPS, 0);
        from = graph.node_count;
    }
    add_edge(from, node_of(word)->node.id, events->steps + done, events->count - done,
             events->trailing);
}

static void add_move(struct move *move, uint32_t before, uint32_t word)
{
    struct events events;
    events_between(before, word, &events);
    bool is_irregular = events.link == LINK_CALLBACK || events.link == LINK_UNWIND;
    *move = (struct move){
        .key = move_key(before, word),
        .instructions = events.trailing,
        .depth_change = (int8_t)((events.link == LINK_CALL) - (events.link == LINK_RETURN)),
        .irregular_link = is_irregular ? events.link : 0,
    };
    graph.count++;
    for (uint32_t i = 0; i < events.count; i++) {
        move->instructions += events.steps[i].distance;
        move->conditionals += site_with_id(bough_event_site(events.steps[i].event))->is_conditional;
    }
    if (events.link != LINK_CALLBACK)
        add_edges(move, before, word, &events);
}

struct move *moves_find(uint32_t before, uint32_t word)
{
    struct move_table table = moves_table();
    uint64_t key = move_key(before, word);
    struct move *move = probe(table, key), *home = move_home(table, key);
    if (!move->key)
        add_move(move, before, word);
    if (move->executed <= home->executed)
        return move;
    /* The busier move gets the home. The other stays in its run of full places, so it is found. */
    struct move displaced = *home;
    *home = *move;
    *move = displaced;
    return home;
}

void moves_write(void)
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

void moves_count(void)
{
    for (size_t i = 0; i < capacity(graph.table); i++) {
        const struct move *move = &graph.table.moves[i];
        if (!move->executed)
            continue;
        struct events events;
        events_between((uint32_t)(move->key >> 32), (uint32_t)move->key, &events);
        for (uint32_t k = 0; k < events.count; k++) {
            struct defined_site *site = site_with_id(bough_event_site(events.steps[k].event));
            *(bough_event_taken(events.steps[k].event) ? &site->taken : &site->not_taken) +=
                move->executed;
        }
    }
}

void moves_forget(void)
{
    unmap_memory(graph.table.moves, capacity(graph.table) * sizeof *graph.table.moves);
    bytes_free(&graph.unwritten);
    graph = (__typeof__(graph)){0};
}
