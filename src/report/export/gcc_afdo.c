/* The profile that gcc's -fauto-profile reads: version 2 for gcc 12 to 15, and version 3 from gcc
 * 16 on. Numbers are 32-bit words in the host's order, and a count is two of them, the lower first.
 */
#include "report/export/export.h"

enum { INDIRECT_CALL_HISTOGRAM = 7 };

#define MAGIC 0x67636461u
#define TAG_SUMMARY 0xa8000000u
#define TAG_NAMES 0xaa000000u
#define TAG_FUNCTIONS 0xac000000u
#define TAG_MODULES 0xae000000u
#define TAG_WORKING_SET 0xaf000000u

#define UNKNOWN_FILE UINT32_MAX

enum { WORKING_SET_ROWS = 128 };

static bool is_version_3(const struct sample_tree *tree)
{
    return tree->gcc_version >= 16;
}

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

static void put_name(FILE *out, const struct sample_tree *tree, const char *name)
{
    put_word(out, (uint32_t)strlen(name) + 1);
    fwrite(name, strlen(name) + 1, 1, out);
    if (is_version_3(tree))
        put_word(out, UNKNOWN_FILE);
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

/* gcc 12's vectoriser can divide by a count, so in version 2 none is 0. */
static uint64_t written_count(const struct sample_tree *tree, uint32_t id)
{
    return MAX(tree->nodes.items[id].count, !is_version_3(tree));
}

static void put_line(FILE *out, const struct sample_tree *tree, uint32_t id)
{
    put_word(out, count_children(tree, id, NODE_TARGET));
    put_count(out, written_count(tree, id));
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
        put_word(out,
                 sample_key(tree, child)->offset << 16 | sample_key(tree, child)->discriminator);
        (sample_key(tree, child)->kind == NODE_LINE ? put_line : put_function)(out, tree, child);
    }
}

static bool is_listed(const struct sample_tree *tree, uint32_t id)
{
    return sample_key(tree, id)->parent == NO_PARENT && tree->nodes.items[id].total > 0;
}

static int greatest_first(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

/* For each share of all counts: the least among the greatest that make it up, and how many those
 * are. gcc takes its threshold of hotness from these. */
static void put_summary(FILE *out, const struct sample_tree *tree, uint32_t functions)
{
    static const uint32_t millionths[] = {10000,  100000, 200000, 300000, 400000, 500000,
                                          600000, 700000, 800000, 900000, 950000, 990000,
                                          999000, 999900, 999990, 999999};
    uint64_t *counts = allocate(tree->nodes.count + 1, sizeof *counts);
    uint64_t lines = 0, total = 0, most_entries = 0;
    for (uint32_t id = 0; id < tree->nodes.count; id++) {
        if (sample_key(tree, id)->kind == NODE_LINE)
            total += counts[lines++] = tree->nodes.items[id].count;
        else if (is_listed(tree, id))
            most_entries = MAX(most_entries, tree->nodes.items[id].count);
    }
    qsort(counts, lines, sizeof *counts, greatest_first);
    put_word(out, TAG_SUMMARY);
    const uint64_t heading[] = {total, counts[0], most_entries,
                                lines, functions, COUNT_OF(millionths)};
    for (size_t i = 0; i < COUNT_OF(heading); i++)
        put_count(out, heading[i]);
    uint64_t taken = 1, sum = counts[0];
    for (size_t i = 0; i < COUNT_OF(millionths); i++) {
        while (taken < lines && (double)sum < (double)total * millionths[i] / 1e6)
            sum += counts[taken++];
        put_word(out, millionths[i]);
        put_count(out, counts[taken - 1]);
        put_count(out, taken);
    }
    free(counts);
}

static void write_profile(struct compiler_profile *profile)
{
    struct sample_tree *tree = &profile->tree;
    FILE *out = profile->out;
    /* gcc reads the profile before most of its inlining. Before 16, it would take a function that
     * had always been inlined for one that never ran. */
    (is_version_3(tree) ? sample_tree_link : sample_tree_copy_inlined_out)(tree);
    uint32_t functions = 0;
    for (uint32_t id = 0; id < tree->nodes.count; id++)
        functions += is_listed(tree, id);
    put_word(out, MAGIC);
    put_word(out, is_version_3(tree) ? 3 : 2);
    put_word(out, 0);
    if (is_version_3(tree))
        put_summary(out, tree, functions);

    begin_section(out, TAG_NAMES);
    if (is_version_3(tree))
        put_word(out, 0); /* Source files. */
    put_word(out, interner_count(&tree->names) + 1);
    put_name(out, tree, "");
    for (uint32_t id = 0; id < interner_count(&tree->names); id++)
        put_name(out, tree, interner_key(&tree->names, id));

    begin_section(out, TAG_FUNCTIONS);
    put_word(out, functions);
    for (uint32_t id = 0; id < tree->nodes.count; id++) {
        if (is_listed(tree, id)) {
            put_count(out, written_count(tree, id));
            if (is_version_3(tree))
                put_count(out, 0); /* When it first ran. */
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

static bool add_lines(struct compiler_profile *profile, const struct program *program,
                      uint32_t module, struct symbolizer *symbolizer, struct bough_error *error)
{
    profile->tree.is_for_gcc = true;
    return add_line_counts(profile, program, module, symbolizer, error);
}

const struct compiler_format gcc_afdo_format = {
    .needs_lines = true, .add = add_lines, .write = write_profile};
