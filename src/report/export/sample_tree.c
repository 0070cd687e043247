#include "report/export/sample_tree.h"

#include <ctype.h>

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

uint32_t origin_offset(const struct code_origin *origin)
{
    return (origin->line - origin->first_line) & UINT16_MAX;
}

uint32_t origin_discriminator(const struct code_origin *origin)
{
    return take_component(&(uint32_t){origin->discriminator});
}

/* gcc's are not packed, and it looks them up from version 13 on. */
static uint32_t gcc_discriminator(const struct code_origin *origin, unsigned version)
{
    return version >= 13 ? origin->discriminator & UINT16_MAX : 0;
}

static uint32_t node_for(struct sample_tree *tree, struct sample_key key, const char *name)
{
    key.name = intern(&tree->names, name, strcspn(name, tree->is_for_gcc ? "." : ""), NULL);
    uint32_t id = intern(&tree->keys, &key, sizeof key, NULL);
    array_extend(&tree->nodes, id + 1);
    return id;
}

/* Adds `total` to each function on the way. */
static uint32_t line_for(struct sample_tree *tree, struct code_origins origins, uint64_t total)
{
    struct sample_key key = {NO_PARENT, .kind = NODE_FUNCTION};
    tree->gcc_version = MAX(tree->gcc_version, origins.gcc_version);
    for (size_t i = 0; i < origins.count; i++) {
        struct code_origin origin = origins.items[i];
        key.parent = node_for(tree, key, origin.linkage_name);
        tree->nodes.items[key.parent].total += total;
        key.offset = origin_offset(&origin);
        key.discriminator = tree->is_for_gcc ? gcc_discriminator(&origin, origins.gcc_version)
                                             : origin_discriminator(&origin);
    }
    key.kind = NODE_LINE;
    return node_for(tree, key, "");
}

/* A loop's vector body, its unrolled body and its remainder each do some of its turns. */
struct line_form {
    uint32_t line, copies;
};

void sample_tree_add_code(struct sample_tree *tree, struct code_origins origins, uint64_t bytes,
                          uint64_t count)
{
    uint32_t packed = origins.items[origins.count - 1].discriminator;
    take_component(&packed);
    uint32_t copies = tree->is_for_gcc ? 1 : take_component(&packed);
    struct line_form form = {line_for(tree, origins, bytes * count), MAX(copies, 1)};
    uint64_t *greatest = count_of_key(&tree->forms, &form, sizeof form);
    *greatest = MAX(*greatest, count);
}

void sample_tree_add_entries(struct sample_tree *tree, const char *function, uint64_t count)
{
    uint32_t id = node_for(tree, (struct sample_key){NO_PARENT, .kind = NODE_FUNCTION}, function);
    tree->nodes.items[id].count += count;
}

void sample_tree_add_call(struct sample_tree *tree, struct code_origins from, const char *function,
                          uint64_t count)
{
    struct sample_key key = {line_for(tree, from, 0), .kind = NODE_TARGET};
    uint32_t id = node_for(tree, key, function);
    tree->nodes.items[id].count += count;
}

void sample_tree_end_run(struct sample_tree *tree)
{
    for (uint32_t id = 0; id < tree->forms.counts.count; id++) {
        const struct line_form *form = interner_key(&tree->forms.keys, id);
        tree->nodes.items[form->line].count += form->copies * tree->forms.counts.items[id];
    }
    counted_keys_free(&tree->forms);
}

static int in_writing_order(const void *left, const void *right, void *tree)
{
    const struct sample_key *a = sample_key(tree, *(const uint32_t *)left);
    const struct sample_key *b = sample_key(tree, *(const uint32_t *)right);
    const uint32_t x[] = {a->parent, a->kind, a->offset, a->discriminator, a->name};
    const uint32_t y[] = {b->parent, b->kind, b->offset, b->discriminator, b->name};
    for (size_t i = 0; i < COUNT_OF(x); i++)
        if (x[i] != y[i])
            return x[i] < y[i] ? -1 : 1;
    return 0;
}

void sample_tree_link(struct sample_tree *tree)
{
    uint32_t count = (uint32_t)tree->nodes.count, *order = allocate(count, sizeof *order);
    struct sample_node *nodes = tree->nodes.items;
    for (uint32_t id = 0; id < count; id++) {
        order[id] = id;
        nodes[id].first_child = NO_NODE;
    }
    qsort_r(order, count, sizeof *order, in_writing_order, tree);
    for (uint32_t i = count; i-- > 0;) {
        uint32_t parent = sample_key(tree, order[i])->parent;
        if (parent == NO_PARENT)
            continue;
        nodes[order[i]].next_sibling = nodes[parent].first_child;
        nodes[parent].first_child = order[i];
    }
    free(order);
}

/* Adds a node of `old`, with all below it, to the tree's node of another key. */
static uint32_t add_copy(struct sample_tree *tree, const struct sample_node *old, uint32_t id,
                         struct sample_key key)
{
    uint32_t copy = node_for(tree, key, interner_key(&tree->names, key.name));
    tree->nodes.items[copy].count += old[id].count;
    tree->nodes.items[copy].total += old[id].total;
    for (uint32_t child = old[id].first_child; child != NO_NODE; child = old[child].next_sibling) {
        key = *sample_key(tree, child);
        key.parent = copy;
        add_copy(tree, old, child, key);
    }
    return copy;
}

/* Nothing counts an inlined call's entries, so its first line that ran stands for them. */
static uint64_t first_count(const struct sample_node *nodes, uint32_t id)
{
    uint64_t count = nodes[id].count;
    for (uint32_t child = nodes[id].first_child; !count && child != NO_NODE;
         child = nodes[child].next_sibling)
        count = first_count(nodes, child);
    return count;
}

void sample_tree_copy_inlined_out(struct sample_tree *tree)
{
    sample_tree_link(tree);
    size_t count = tree->nodes.count;
    struct sample_node *old = allocate(count, sizeof *old);
    memcpy(old, array_extend(&tree->nodes, 0), count * sizeof *old);
    for (uint32_t id = 0; id < count; id++) {
        const struct sample_key *key = sample_key(tree, id);
        if (key->kind != NODE_FUNCTION || key->parent == NO_PARENT || old[id].total == 0)
            continue;
        uint32_t copy = add_copy(tree, old, id,
                                 (struct sample_key){NO_PARENT, NODE_FUNCTION, .name = key->name});
        /* One that is inlined into itself is a part that the compiler had split off. */
        if (sample_key(tree, key->parent)->name != key->name)
            tree->nodes.items[copy].count += first_count(old, id);
    }
    free(old);
    sample_tree_link(tree);
}

void sample_tree_free(struct sample_tree *tree)
{
    interner_free(&tree->keys);
    interner_free(&tree->names);
    free(tree->nodes.items);
    counted_keys_free(&tree->forms);
}
