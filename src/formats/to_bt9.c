/* Writes BT9. A first pass finds the graph and a second writes the walk. The contest's reader
 * allows one node for an address, and one edge for each of its targets and for not being taken. */
#include "formats/convert.h"
#include "formats/site_index.h"

#include <inttypes.h>

enum { START = 0, USUAL_LENGTH = 4 };

struct node {
    struct bough_site site;
    uint64_t taken, not_taken, targets;
};

struct edge {
    uint32_t from, to; /* `to` is 0 until it is known. */
    bool taken;
    uint64_t target, run, traversals;
};

struct edge_key {
    uint64_t target;
    uint32_t from, taken;
};

/* What an event led to when it was last seen, which saves most of the hashing. */
struct memo {
    uint64_t target;
    uint32_t edge;
};

/* Node 0 and edge 0 are the start. The last branch has an edge of its own, to the end. */
struct bt9_writer {
    struct conversion *conversion;
    struct interner addresses, edge_keys;
    ARRAY(struct node) nodes;
    ARRAY(struct edge) edges;
    ARRAY(struct memo) memos; /* By event. */
    uint32_t last_edge;
    uint64_t last_target, instructions, left;
    uint64_t merged_sites, merged_edges;
};

static uint32_t edge_of(struct bt9_writer *writer, const struct bough_batch *batch, size_t index)
{
    uint32_t event = batch->events[index];
    uint64_t target = target_or_self(batch, index);
    struct memo *memo = &writer->memos.items[event];
    if (memo->edge != START && memo->target == target)
        return memo->edge;
    const struct bough_site *site = &batch->sites[bough_event_site(event)];
    bool is_new, taken = bough_event_taken(event);
    uint32_t node = intern(&writer->addresses, &site->pc, sizeof site->pc, &is_new) + 1;
    if (is_new)
        *array_push(&writer->nodes) = (struct node){.site = *site};
    writer->merged_sites += memo->edge == START &&
                            class_of_site(site) != class_of_site(&writer->nodes.items[node].site);
    struct edge_key key = {taken ? target : 0, node, taken};
    uint32_t edge = intern(&writer->edge_keys, &key, sizeof key, &is_new) + 1;
    if (is_new) {
        *array_push(&writer->edges) = (struct edge){.from = node, .taken = taken, .target = target};
        writer->nodes.items[node].targets += taken;
    }
    *memo = (struct memo){target, edge};
    return edge;
}

static bool survey_batch(void *context, const struct bough_batch *batch, struct bough_error *error)
{
    (void)error;
    struct bt9_writer *writer = context;
    array_extend(&writer->memos, 2 * (size_t)batch->site_count);
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t id = edge_of(writer, batch, i), run = MAX(distance_or_one(batch, i), 1) - 1;
        struct edge *last = &writer->edges.items[writer->last_edge],
                    *edge = &writer->edges.items[id];
        if (last->traversals++ == 0) {
            last->to = edge->from;
            last->run = run;
        }
        writer->merged_edges += last->run != run || last->target != writer->last_target;
        writer->nodes.items[edge->from].taken += edge->taken;
        writer->nodes.items[edge->from].not_taken += !edge->taken;
        writer->instructions += run + 1;
        writer->last_edge = id;
        writer->last_target = target_or_self(batch, i);
    }
    return true;
}

static void end_graph(struct bt9_writer *writer, uint64_t instructions)
{
    struct edge last = writer->edges.items[writer->last_edge];
    if (last.traversals > 0) {
        writer->last_edge = (uint32_t)writer->edges.count;
        array_extend(&writer->edges, writer->edges.count + 1);
    }
    writer->edges.items[writer->last_edge] =
        (struct edge){.from = last.from,
                      .to = (uint32_t)writer->nodes.count,
                      .taken = last.taken,
                      .target = writer->last_target,
                      .run = instructions - MIN(writer->instructions, instructions),
                      .traversals = 1};
}

static void write_node(struct sink *sink, size_t id, const struct node *node)
{
    static const char *const kinds[] = {
        [BOUGH_JUMP] = "JMP", [BOUGH_CALL] = "CALL", [BOUGH_RETURN] = "RET"};
    const struct bough_site *site = &node->site;
    sink_print(sink,
               "NODE %zu %#" PRIx64 " - 0 %d class: %s+%s+%s behavior: %s+%s taken_cnt: %" PRIu64
               " not_taken_cnt: %" PRIu64 " tgt_cnt: %" PRIu64 "\n",
               id, site->pc, site->length ? site->length : USUAL_LENGTH, kinds[site->kind],
               site->flags & BOUGH_INDIRECT ? "IND" : "DIR",
               site_is_conditional(site) ? "CND" : "UCD",
               !node->not_taken ? "AT"
               : !node->taken   ? "ANT"
                                : "DYN",
               node->targets > 1 ? "IND" : "DIR", node->taken, node->not_taken, node->targets);
}

static void write_graph(const struct bt9_writer *writer, uint64_t instructions)
{
    struct sink *sink = writer->conversion->sink;
    sink_print(sink,
               "BT9_SPA_TRACE_FORMAT\nbt9_minor_version: 0\nhas_physical_address: 0\n"
               "total_instruction_count: %" PRIu64 "\nbranch_instruction_count: %" PRIu64 "\n"
               "BT9_NODES\nNODE 0 0 - 0 0\n",
               instructions, writer->conversion->events + 1);
    for (size_t id = 1; id < writer->nodes.count; id++)
        write_node(sink, id, &writer->nodes.items[id]);
    sink_print(sink, "NODE %zu %#" PRIx64 " - 0 0\nBT9_EDGES\n", writer->nodes.count, UINT64_MAX);
    for (size_t id = 0; id < writer->edges.count; id++) {
        const struct edge *edge = &writer->edges.items[id];
        sink_print(sink, "EDGE %zu %u %u %c %#" PRIx64 " - %" PRIu64 " traverse_cnt: %" PRIu64 "\n",
                   id, edge->from, edge->to, edge->taken ? 'T' : 'N', edge->target, edge->run,
                   edge->traversals);
    }
    sink_print(sink, "BT9_EDGE_SEQUENCE\n%d\n", START);
}

static bool write_batch(void *context, const struct bough_batch *batch, struct bough_error *error)
{
    (void)error;
    struct bt9_writer *writer = context;
    array_extend(&writer->memos, 2 * (size_t)batch->site_count);
    for (size_t i = 0; i < batch->count; i++) {
        sink_number(writer->conversion->sink,
                    --writer->left ? edge_of(writer, batch, i) : writer->last_edge, 10);
        *sink_take(writer->conversion->sink, 1) = '\n';
    }
    return true;
}

static bool write_bt9(struct conversion *conversion, struct bough_error *error)
{
    struct bt9_writer writer = {.conversion = conversion};
    array_extend(&writer.nodes, START + 1);
    array_extend(&writer.edges, START + 1);
    bool ok = conversion_scan(conversion, ALL_BRANCH_FACTS, survey_batch, &writer, error);
    if (ok) {
        uint64_t instructions = conversion_instructions(conversion);
        end_graph(&writer, instructions);
        write_graph(&writer, instructions ? instructions : writer.instructions);
        writer.left = conversion->events;
        ok = conversion_scan(conversion, ALL_BRANCH_FACTS, write_batch, &writer, error);
        sink_print(conversion->sink, "EOF\n");
    }
    conversion_note_stand_ins(conversion);
    conversion_lose(
        conversion, writer.merged_sites,
        "bt9 holds one kind of branch at an address; another kind took the first one's");
    conversion_lose(conversion, writer.merged_edges,
                    "bt9 holds one distance and target for each way out of a branch; another took "
                    "the first one's, and the total was kept");
    interner_free(&writer.addresses);
    interner_free(&writer.edge_keys);
    free(writer.nodes.items);
    free(writer.edges.items);
    free(writer.memos.items);
    return ok;
}

const struct converter bt9_converter = {
    .name = "bt9", .is_text = true, .reads_twice = true, .write = write_bt9};
