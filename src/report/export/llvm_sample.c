/* LLVM's sample profile, in text. */
#include "report/export/export.h"

#include <inttypes.h>

/* Begins a line for the node, unless it is a call target. */
static void write_node(const struct sample_tree *tree, FILE *out, uint32_t id, int depth)
{
    const struct sample_key *key = sample_key(tree, id);
    const struct sample_node *node = &tree->nodes.items[id];
    const char *name = interner_key(&tree->names, key->name);
    if (key->parent == NO_PARENT) {
        fprintf(out, "%s:%" PRIu64 ":%" PRIu64, name, node->total, node->count);
    } else if (key->kind == NODE_TARGET) {
        fprintf(out, " %s:%" PRIu64, name, node->count);
    } else {
        fprintf(out, "\n%*s%u", depth, "", key->offset);
        if (key->discriminator)
            fprintf(out, ".%u", key->discriminator);
        fprintf(out, ": %s%s%" PRIu64, name, *name ? ":" : "", *name ? node->total : node->count);
    }
    for (uint32_t child = node->first_child; child != NO_NODE;
         child = tree->nodes.items[child].next_sibling)
        write_node(tree, out, child, depth + 1);
}

static void write_profile(struct compiler_profile *profile)
{
    struct sample_tree *tree = &profile->tree;
    sample_tree_link(tree);
    for (uint32_t id = 0; id < tree->nodes.count; id++) {
        if (sample_key(tree, id)->parent == NO_PARENT && tree->nodes.items[id].total > 0) {
            write_node(tree, profile->out, id, 0);
            fputc('\n', profile->out);
        }
    }
}

const struct compiler_format llvm_sample_format = {
    .needs_lines = true, .add = add_line_counts, .write = write_profile};
