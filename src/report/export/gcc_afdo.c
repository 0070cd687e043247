/* The profile that gcc's -fauto-profile reads, in its version 2, which is gcc 12's. Numbers are
 * 32-bit words in the host's order, and a count is two of them, the lower first. */
#include "report/export/export.h"

enum { VERSION = 2, INDIRECT_CALL_HISTOGRAM = 7 };

#define MAGIC 0x67636461u
#define TAG_NAMES 0xaa000000u
#define TAG_FUNCTIONS 0xac000000u
#define TAG_MODULES 0xae000000u
#define TAG_WORKING_SET 0xaf000000u

enum { WORKING_SET_ROWS = 128 };

static void put_word(FILE *out, uint32_t word)
{
    fwrite(&word, sizeof word, 1, out);
}

static void put_count(FILE *out, uint64_t count)
{
    put_word(out, (uint32_t)count);
    put_word(out, (uint32_t)(count >> 32));
}

/* Readers skip a section's length. */
static void begin_section(FILE *out, uint32_t tag)
{
    put_word(out, tag);
    put_word(out, 0);
}

static void put_name(FILE *out, const char *name)
{
    put_word(out, (uint32_t)strlen(name) + 1);
    fwrite(name, strlen(name) + 1, 1, out);
}

/* gcc takes name 0 for a mistake, so an empty one comes first. */
static uint32_t name_index(const struct sample_tree *tree, uint32_t id)
{
    return sample_key(tree, id)->name + 1;
}

static uint32_t count_children(const struct sample_tree *tree, uint32_t id, enum sample_kind kind)
{
    uint32_t count = 0;
    for (uint32_t child = tree->nodes.items[id].first_child; child != NO_NODE;
         child = tree->nodes.items[child].next_sibling)
        count += sample_key(tree, child)->kind == kind;
    return count;
}

/* gcc 12's vectoriser can divide by a count, so none is 0. */
static void put_line(FILE *out, const struct sample_tree *tree, uint32_t id)
{
    put_word(out, count_children(tree, id, NODE_TARGET));
    put_count(out, MAX(tree->nodes.items[id].count, 1));
    for (uint32_t target = tree->nodes.items[id].first_child; target != NO_NODE;
         target = tree->nodes.items[target].next_sibling) {
        put_word(out, INDIRECT_CALL_HISTOGRAM);
        put_count(out, name_index(tree, target));
        put_count(out, tree->nodes.items[target].count);
    }
}

static void put_function(FILE *out, const struct sample_tree *tree, uint32_t id)
{
    put_word(out, name_index(tree, id));
    put_word(out, count_children(tree, id, NODE_LINE));
    put_word(out, count_children(tree, id, NODE_FUNCTION));
    for (uint32_t child = tree->nodes.items[id].first_child; child != NO_NODE;
         child = tree->nodes.items[child].next_sibling) {
        put_word(out, sample_key(tree, child)->offset << 16);
        (sample_key(tree, child)->kind == NODE_LINE ? put_line : put_function)(out, tree, child);
    }
}

static bool is_listed(const struct sample_tree *tree, uint32_t id)
{
    return sample_key(tree, id)->parent == NO_PARENT && tree->nodes.items[id].total > 0;
}

static void write_profile(struct compiler_profile *profile)
{
    struct sample_tree *tree = &profile->tree;
    FILE *out = profile->out;
    /* gcc reads the profile before most of its inlining, and would take a function that had
     * always been inlined for one that never ran. */
    sample_tree_copy_inlined_out(tree);
    put_word(out, MAGIC);
    put_word(out, VERSION);
    put_word(out, 0);

    begin_section(out, TAG_NAMES);
    put_word(out, interner_count(&tree->names) + 1);
    put_name(out, "");
    for (uint32_t id = 0; id < interner_count(&tree->names); id++)
        put_name(out, interner_key(&tree->names, id));

    begin_section(out, TAG_FUNCTIONS);
    uint32_t functions = 0;
    for (uint32_t id = 0; id < tree->nodes.count; id++)
        functions += is_listed(tree, id);
    put_word(out, functions);
    for (uint32_t id = 0; id < tree->nodes.count; id++) {
        if (is_listed(tree, id)) {
            put_count(out, MAX(tree->nodes.items[id].count, 1));
            put_function(out, tree, id);
        }
    }

    begin_section(out, TAG_MODULES);
    put_word(out, 0);
    begin_section(out, TAG_WORKING_SET); /* Only older tools read it. */
    for (int row = 0; row < WORKING_SET_ROWS; row++) {
        put_word(out, 0);
        put_count(out, 0);
    }
}

/* gcc 12 tells apart neither the parts of a line nor the clones of a function. */
static bool add_whole_lines(struct compiler_profile *profile, const struct program *program,
                            uint32_t module, struct symbolizer *symbolizer,
                            struct bough_error *error)
{
    profile->tree.is_coarse = true;
    return add_line_counts(profile, program, module, symbolizer, error);
}

const struct compiler_format gcc_afdo_format = {
    .needs_lines = true, .add = add_whole_lines, .write = write_profile};
