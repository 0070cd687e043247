/* Reads BT9, the text format of CBP2016: a graph of branches, and then a walk along its edges. */
#include "base/vectors.h"
#include "formats/decoder.h"
#include "formats/lines.h"

#include <inttypes.h>

/* Ids index arrays, so they may run only so far ahead of the lines that define them. */
enum { MAX_ID = 1 << 26, MAX_ID_LEAP = 1 << 20, MAX_PLAIN_DIGITS = 8 };
enum role { UNDEFINED, PLACEHOLDER, BRANCH };

struct node {
    uint32_t site;
    uint8_t role;
};

struct edge {
    uint64_t target;
    uint64_t run; /* The instructions between this branch and the next. */
    uint32_t event, conditional;
    uint8_t role;
};

struct bt9 {
    uint64_t line_number, edges_walked, stated_edges;
    struct text_span line;
    ARRAY(struct node) nodes;
    ARRAY(struct edge) edges;
};

static bool expected(struct decoder *decoder, const char *what, struct bough_error *error)
{
    struct bt9 *bt9 = decoder->state;
    return fail_on_line(&decoder->input, bt9->line_number, bt9->line, what, error);
}

/* Reads on to a line that is not blank, and cuts its first field. */
static bool next_line(struct decoder *decoder, struct text_span *first, struct text_span *rest,
                      struct bough_error *error)
{
    struct bt9 *bt9 = decoder->state;
    do {
        if (!read_line(&decoder->input, &bt9->line_number, &bt9->line, error))
            return false;
        if (!bt9->line.next)
            return fail_as(BOUGH_ERROR_CUT_SHORT, error,
                           "%s: line %" PRIu64
                           ": cut short before its EOF line; fetch or make the trace again",
                           decoder->input.name, bt9->line_number);
        *rest = bt9->line;
        *first = cut_field(rest);
    } while (span_is_empty(*first));
    return true;
}

static bool recognise(const uint8_t *start, size_t size)
{
    struct text_span text = {start, start + size}, first = {0};
    while (span_is_empty(first) && !span_is_empty(text)) {
        struct text_span line = cut_line(&text);
        first = cut_field(&line);
    }
    return field_is(first, "BT9_SPA_TRACE_FORMAT");
}

static bool read_header_line(struct decoder *decoder, struct text_span key, struct text_span rest,
                             struct bough_error *error)
{
    struct bt9 *bt9 = decoder->state;
    bool is_total = field_is(key, "total_instruction_count:");
    uint64_t *count = is_total ? &decoder->stated_instructions : &bt9->stated_edges;
    if (!is_total && !field_is(key, "branch_instruction_count:"))
        return memchr(key.next, ':', (size_t)(rest.end - key.next)) ||
               expected(decoder, "KEY: VALUE or BT9_NODES", error);
    struct text_span value = cut_field(&rest);
    return span_is_empty(value) ||
           (field_to_number(value, count) && span_is_empty(cut_field(&rest))) ||
           expected(decoder, "a count in plain digits", error);
}

static bool parse_class(struct text_span field, unsigned *class_bits)
{
    static const struct {
        const char *word;
        unsigned group, bits;
    } words[] = {{"JMP", 1, CLASS_JUMP},       {"CALL", 1, CLASS_CALL},
                 {"RET", 1, CLASS_RETURN},     {"DIR", 2, 0},
                 {"IND", 2, CLASS_INDIRECT},   {"UCD", 4, 0},
                 {"CND", 4, CLASS_CONDITIONAL}};
    unsigned groups = *class_bits = 0;
    while (!span_is_empty(field)) {
        const uint8_t *plus = memchr(field.next, '+', (size_t)(field.end - field.next));
        struct text_span word = {field.next, plus ? plus : field.end};
        size_t i = 0;
        while (i < COUNT_OF(words) && !field_is(word, words[i].word))
            i++;
        if (i == COUNT_OF(words) || groups & words[i].group)
            return false;
        groups |= words[i].group;
        *class_bits |= words[i].bits;
        field.next = plus ? plus + 1 : field.end;
    }
    return groups == 7;
}

static bool cut_new_id(struct text_span *rest, size_t defined, uint64_t *id)
{
    return field_to_number(cut_field(rest), id) && *id < MIN(defined + MAX_ID_LEAP, MAX_ID);
}

static bool read_node(struct decoder *decoder, struct text_span first, struct text_span rest,
                      struct bough_error *error)
{
    struct bt9 *bt9 = decoder->state;
    uint64_t id, pc, length;
    if (!field_is(first, "NODE") || !cut_new_id(&rest, bt9->nodes.count, &id) ||
        !field_to_number(cut_field(&rest), &pc) || span_is_empty(cut_field(&rest)) ||
        span_is_empty(cut_field(&rest)) || !field_to_number(cut_field(&rest), &length))
        return expected(
            decoder, "NODE ID ADDRESS PHYSICAL OPCODE SIZE, with dense ids, or BT9_EDGES", error);
    struct node *node = &array_extend(&bt9->nodes, id + 1)[id];
    if (node->role != UNDEFINED)
        return expected(decoder, "a node with a new id", error);
    struct text_span field = cut_field(&rest);
    while (!span_is_empty(field) && !field_is(field, "class:"))
        field = cut_field(&rest);
    node->role = id == 0 || (span_is_empty(field) && length == 0) ? PLACEHOLDER : BRANCH;
    if (node->role == PLACEHOLDER)
        return true;
    unsigned class_bits;
    if (!parse_class(cut_field(&rest), &class_bits))
        return expected(decoder, "a node with a class such as JMP+DIR+CND", error);
    node->site = site_index_find(decoder->sites, pc, class_bits, 0);
    decoder->sites->catalog->sites.items[node->site].length =
        length <= UINT8_MAX ? (uint8_t)length : 0;
    return true;
}

static bool read_edge(struct decoder *decoder, struct text_span first, struct text_span rest,
                      struct bough_error *error)
{
    struct bt9 *bt9 = decoder->state;
    uint64_t id, from, to, target, run;
    bool whole = field_is(first, "EDGE") && cut_new_id(&rest, bt9->edges.count, &id) &&
                 field_to_number(cut_field(&rest), &from) && field_to_number(cut_field(&rest), &to);
    struct text_span way = cut_field(&rest);
    bool taken = field_is(way, "T");
    if (!whole || !(taken || field_is(way, "N")) || !field_to_number(cut_field(&rest), &target) ||
        span_is_empty(cut_field(&rest)) || !field_to_number(cut_field(&rest), &run))
        return expected(
            decoder,
            "EDGE ID FROM TO T|N TARGET PHYSICAL COUNT, with dense ids, or BT9_EDGE_SEQUENCE",
            error);
    struct edge *edge = &array_extend(&bt9->edges, id + 1)[id];
    if (edge->role != UNDEFINED || from >= bt9->nodes.count ||
        bt9->nodes.items[from].role == UNDEFINED)
        return expected(decoder, "an edge with a new id, from a listed node", error);
    const struct node *node = &bt9->nodes.items[from];
    *edge = (struct edge){target, run, bough_event(node->site, taken), .role = node->role};
    if (node->role == BRANCH) {
        struct bough_site *site = &decoder->sites->catalog->sites.items[node->site];
        edge->conditional = site_is_conditional(site);
        /* The contest's files have some wrong targets on edges that are not taken. */
        if (!(site->flags & BOUGH_INDIRECT) && (taken || site->target == 0))
            site->target = target;
    }
    return true;
}

static bool start(struct decoder *decoder, struct bough_error *error)
{
    static const struct {
        bool (*read)(struct decoder *decoder, struct text_span first, struct text_span rest,
                     struct bough_error *error);
        const char *end;
    } sections[] = {{read_header_line, "BT9_NODES"},
                    {read_node, "BT9_EDGES"},
                    {read_edge, "BT9_EDGE_SEQUENCE"}};
    struct text_span first, rest;
    if (!next_line(decoder, &first, &rest, error))
        return false;
    if (!field_is(first, "BT9_SPA_TRACE_FORMAT"))
        return expected(decoder, "BT9_SPA_TRACE_FORMAT", error);
    for (size_t i = 0; i < COUNT_OF(sections);) {
        if (!next_line(decoder, &first, &rest, error))
            return false;
        if (field_is(first, sections[i].end))
            i++;
        else if (!sections[i].read(decoder, first, rest, error))
            return false;
    }
    return true;
}

ALWAYS_INLINE void follow(struct emitter *out, const struct edge *edge, unsigned details)
{
    out->instructions++;
    if (details == BOUGH_TARGETS)
        out->targets[out->count] = edge->target;
    if (details & BOUGH_INSTRUCTIONS)
        emit(out, edge->event, edge->conditional, edge->target);
    else
        emit_bare(out, edge->event, edge->conditional);
    out->instructions += edge->run;
}

/* Reads up to seven digits and a line feed from one word, without a branch. Returns the line's
 * length, or 0 if it is not like that. */
ALWAYS_INLINE unsigned parse_plain_id(const uint8_t *line, uint64_t *id)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t digits = load_le64(line) ^ '0' * ones;
    uint64_t others = ((digits + 6 * ones) | digits) & 0xf0 * ones;
    unsigned length = (unsigned)__builtin_ctzll(others | UINT64_C(1) << 63) / 8;
    if (length == 0 || line[length] != '\n')
        return 0;
    digits <<= 64 - 8 * length;
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
    *id = digits * (UINT64_C(10000) << 32 | 1) >> 32;
    return length + 1;
}

ALWAYS_INLINE size_t walk_plain_lines(struct decoder *decoder, unsigned details)
{
    struct bt9 *bt9 = decoder->state;
    struct emitter out = decoder->out;
    const uint8_t *next = decoder->input.next, *end = decoder->input.end;
    const struct edge *edges = bt9->edges.items;
    size_t lines = 0, edge_count = bt9->edges.count;
    for (size_t room = emitter_room(&out); lines < room && end - next >= MAX_PLAIN_DIGITS;
         lines++) {
        uint64_t id;
        unsigned length = parse_plain_id(next, &id);
        if (length == 0 || id >= edge_count || edges[id].role != BRANCH)
            break;
        follow(&out, &edges[id], details);
        next += length;
    }
    decoder->out = out;
    decoder->input.next = next;
    bt9->line_number += lines;
    bt9->edges_walked += lines;
    return lines;
}

VECTORISED(size_t, walk_quickly, (struct decoder * decoder), (decoder),
           decoder->facts &BOUGH_INSTRUCTIONS ? walk_plain_lines(decoder, BOUGH_INSTRUCTIONS)
           : decoder->facts &BOUGH_TARGETS    ? walk_plain_lines(decoder, BOUGH_TARGETS)
                                              : walk_plain_lines(decoder, 0))

static bool finish(struct decoder *decoder, struct bough_error *error)
{
    struct bt9 *bt9 = decoder->state;
    decoder->finished = true;
    /* The header counts the starting edge, though some writers leave it out. */
    if (bt9->edges_walked + 1 >= bt9->stated_edges)
        return true;
    return fail(error,
                "%s: line %" PRIu64 ": ends after %" PRIu64 " of its %" PRIu64
                " branches; fetch it again, or correct branch_instruction_count",
                decoder->input.name, bt9->line_number, bt9->edges_walked, bt9->stated_edges);
}

static bool decode(struct decoder *decoder, struct bough_error *error)
{
    struct bt9 *bt9 = decoder->state;
    if (walk_quickly(decoder))
        return true;
    struct text_span first, rest;
    uint64_t id;
    if (!next_line(decoder, &first, &rest, error))
        return false;
    if (first.end - first.next >= 3 &&
        field_is((struct text_span){first.next, first.next + 3}, "EOF"))
        return finish(decoder, error);
    if (!field_to_number(first, &id) || id >= bt9->edges.count ||
        bt9->edges.items[id].role == UNDEFINED || !span_is_empty(cut_field(&rest)))
        return expected(decoder, "the id of a listed edge, or EOF", error);
    bt9->edges_walked++;
    if (bt9->edges.items[id].role == BRANCH)
        follow(&decoder->out, &bt9->edges.items[id], BOUGH_INSTRUCTIONS);
    else
        decoder->out.instructions += bt9->edges.items[id].run;
    return true;
}

static void release(void *state)
{
    free(((struct bt9 *)state)->nodes.items);
    free(((struct bt9 *)state)->edges.items);
}

const struct format bt9_format = {
    .name = "bt9",
    .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS,
    .state_size = sizeof(struct bt9),
    .recognise = recognise,
    .start = start,
    .decode = decode,
    .release = release,
};
