#include "report/export/sample_tree.h"

#include <ctype.h>
#include <inttypes.h>

#define NO_PARENT UINT32_MAX

enum node_kind { NODE_LINE, NODE_TARGET, NODE_FUNCTION };

/* A line's parent is a function, a target's a line, and an inlined function's its caller. */
struct node_key {
    uint32_t parent, kind, offset, discriminator, name;
};

/* LLVM packs several numbers into a discriminator: first the base, by which profiles are keyed,
 * then the copies that unrolling or vectorising made. A set low bit is a zero. Otherwise six bits
 * follow, of which the highest says that seven more do. */
static uint32_t take_component(uint32_t *packed)
{
    uint32_t bits = *packed;
    if (bits & 1) {
        *packed >>= 1;
        return 0;
    }
    bool is_long = bits & 0x40;
    *packed >>= is_long ? 14 : 7;
    return (bits >> 1 & 0x1f) | (is_long ? (bits >> 7 & 0x7f) << 5 : 0);
}

bool origins_are_usable(struct code_origins origins)
{
    for (size_t i = 0; i < origins.count; i++) {
        const unsigned char *name = (const unsigned char *)origins.items[i].linkage_name;
        if (!*name || isdigit(*name) || strchr("#![", *name))
            return false;
        for (; *name; name++)
            if (*name <= ' ' || *name == ':')
                return false;
    }
    return origins.count > 0;
}

static uint32_t node_for(struct sample_tree *tree, struct node_key key, const char *name)
{
    key.name = intern(&tree->names, name, strlen(name), NULL);
    uint32_t id = intern(&tree->keys, &key, sizeof key, NULL);
    array_extend(&tree->nodes, id + 1);
    return id;
}

/* Adds `total` to each function on the way. */
static uint32_t line_for(struct sample_tree *tree, struct code_origins origins, uint64_t total)
{
    struct node_key key = {NO_PARENT, .kind = NODE_FUNCTION};
    for (size_t i = 0; i < origins.count; i++) {
        struct code_origin origin = origins.items[i];
        key.parent = node_for(tree, key, origin.linkage_name);
        tree->nodes.items[key.parent].total += total;
        key.offset = (origin.line - origin.first_line) & UINT16_MAX;
        key.discriminator = take_component(&origin.discriminator);
    }
    key.kind = NODE_LINE;
    return node_for(tree, key, "");
}

void sample_tree_add_code(struct sample_tree *tree, struct code_origins origins, uint64_t bytes,
                          uint64_t count)
{
    uint32_t packed = origins.items[origins.count - 1].discriminator;
    take_component(&packed);
    uint64_t copies = take_component(&packed);
    uint32_t id = line_for(tree, origins, bytes * count);
    tree->nodes.items[id].count = MAX(tree->nodes.items[id].count, count * MAX(copies, 1));
}

void sample_tree_add_entries(struct sample_tree *tree, const char *function, uint64_t count)
{
    uint32_t id = node_for(tree, (struct node_key){NO_PARENT, .kind = NODE_FUNCTION}, function);
    tree->nodes.items[id].count += count;
}

void sample_tree_add_call(struct sample_tree *tree, struct code_origins from, const char *function,
                          uint64_t count)
{
    struct node_key key = {line_for(tree, from, 0), .kind = NODE_TARGET};
    uint32_t id = node_for(tree, key, function);
    tree->nodes.items[id].count += count;
}

static const struct node_key *key_of(const struct sample_tree *tree, uint32_t id)
{
    return interner_key(&tree->keys, id);
}

static int in_writing_order(const void *left, const void *right, void *tree)
{
    const struct node_key *a = key_of(tree, *(const uint32_t *)left);
    const struct node_key *b = key_of(tree, *(const uint32_t *)right);
    const uint32_t x[] = {a->parent, a->kind, a->offset, a->discriminator, a->name};
    const uint32_t y[] = {b->parent, b->kind, b->offset, b->discriminator, b->name};
    for (size_t i = 0; i < COUNT_OF(x); i++)
        if (x[i] != y[i])
            return x[i] < y[i] ? -1 : 1;
    return 0;
}

struct writer {
    const struct sample_tree *tree;
    FILE *out;
    uint32_t *order;
    uint32_t *first_child; /* By node: a place in `order`. */
};

/* Begins a line for the node, unless it is a call target. */
static void write_node(const struct writer *writer, uint32_t id, int depth)
{
    const struct node_key *key = key_of(writer->tree, id);
    const struct sample_node *node = &writer->tree->nodes.items[id];
    const char *name = interner_key(&writer->tree->names, key->name);
    if (key->parent == NO_PARENT) {
        fprintf(writer->out, "%s:%" PRIu64 ":%" PRIu64, name, node->total, node->count);
    } else if (key->kind == NODE_TARGET) {
        fprintf(writer->out, " %s:%" PRIu64, name, node->count);
    } else {
        fprintf(writer->out, "\n%*s%u", depth, "", key->offset);
        if (key->discriminator)
            fprintf(writer->out, ".%u", key->discriminator);
        fprintf(writer->out, ": %s%s%" PRIu64, name, *name ? ":" : "",
                *name ? node->total : node->count);
    }
    for (size_t i = writer->first_child[id];
         i < writer->tree->nodes.count && key_of(writer->tree, writer->order[i])->parent == id; i++)
        write_node(writer, writer->order[i], depth + 1);
}

void sample_tree_write(const struct sample_tree *tree, FILE *out)
{
    uint32_t count = (uint32_t)tree->nodes.count;
    struct writer writer = {tree, out, allocate(count, sizeof(uint32_t)),
                            allocate(count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < count; i++)
        writer.order[i] = i;
    qsort_r(writer.order, count, sizeof(uint32_t), in_writing_order, (void *)tree);
    for (uint32_t i = count; i-- > 0;)
        if (key_of(tree, writer.order[i])->parent != NO_PARENT)
            writer.first_child[key_of(tree, writer.order[i])->parent] = i;
    for (uint32_t id = 0; id < count; id++) {
        if (key_of(tree, id)->parent == NO_PARENT && tree->nodes.items[id].total > 0) {
            write_node(&writer, id, 0);
            fputc('\n', out);
        }
    }
    free(writer.order);
    free(writer.first_child);
}

void sample_tree_free(struct sample_tree *tree)
{
    interner_free(&tree->keys);
    interner_free(&tree->names);
    free(tree->nodes.items);
}
