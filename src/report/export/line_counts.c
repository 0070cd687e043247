/* Exact counts as a sample profile: each row of the module's line table gets the count of
 * the code that it covers. */
#include "report/export/export.h"

struct stretch {
    uint64_t start, end, count; /* ELF addresses. */
};

struct mapping {
    const struct program *program;
    const struct bough_module *module;
    struct symbolizer *symbolizer;
    ARRAY(struct stretch) stretches; /* By address. */
    struct sample_tree *tree;
};

static bool is_wanted(const struct mapping *mapping, uint32_t fragment)
{
    const struct fragments *fragments = &mapping->program->fragments;
    return fragment != NO_FRAGMENT &&
           bough_reader_module(fragments->subject->reader,
                               fragment_site(fragments, fragment)->module) == mapping->module &&
           subject_selects(fragments->subject, fragments->list.items[fragment].site);
}

/* The first stretch that ends after an address. */
static size_t stretch_after(const struct mapping *mapping, uint64_t address)
{
    size_t low = 0, high = mapping->stretches.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (mapping->stretches.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_run(void *context, uint64_t start, uint64_t end)
{
    const struct mapping *mapping = context;
    size_t index = stretch_after(mapping, start);
    return index < mapping->stretches.count && mapping->stretches.items[index].start < end;
}

static void add_row(void *context, uint64_t start, uint64_t end)
{
    struct mapping *mapping = context;
    struct code_origins origins = symbolizer_origins(mapping->symbolizer, start);
    if (!origins_are_usable(origins))
        return;
    sample_tree_add_code(mapping->tree, origins, 0, 0);
    for (size_t i = stretch_after(mapping, start);
         i < mapping->stretches.count && mapping->stretches.items[i].start < end; i++) {
        const struct stretch *stretch = &mapping->stretches.items[i];
        sample_tree_add_code(mapping->tree, origins,
                             MIN(stretch->end, end) - MAX(stretch->start, start), stretch->count);
    }
}

/* Calls, and tail calls, to the first address of a symbol. */
static void add_call(struct mapping *mapping, uint32_t id)
{
    const struct fragments *fragments = &mapping->program->fragments;
    const struct arc *arc = &fragments->arcs->list.items[id];
    uint32_t from = arc_origin(fragments, arc), to = fragments->of_arc[id];
    if (!is_wanted(mapping, to) || fragments->list.items[to].entry != to)
        return;
    enum bough_kind kind = arc_kind(fragments->subject, arc);
    if (kind == BOUGH_RETURN || (kind == BOUGH_JUMP && fragments->list.items[from].entry == to))
        return;
    uint64_t address = arc->start - mapping->module->base, symbol_start = 0;
    symbolizer_symbol(mapping->symbolizer, address, &symbol_start);
    struct code_origins origins = symbolizer_origins(mapping->symbolizer, address);
    if (address != symbol_start || !origins_are_usable(origins))
        return;
    const char *callee = origins.items[0].linkage_name;
    sample_tree_add_entries(mapping->tree, callee, arc->count);
    if (!is_wanted(mapping, from))
        return;
    origins = symbolizer_origins(mapping->symbolizer,
                                 fragment_site(fragments, from)->pc - mapping->module->base);
    if (origins_are_usable(origins))
        sample_tree_add_call(mapping->tree, origins, callee, arc->count);
}

static void find_stretches(struct mapping *mapping)
{
    const struct fragments *fragments = &mapping->program->fragments;
    uint64_t base = mapping->module->base;
    for (uint32_t id = 0; id < fragments->list.count; id++) {
        if (!is_wanted(mapping, id))
            continue;
        const struct fragment *fragment = &fragments->list.items[id];
        const struct bough_site *site = fragment_site(fragments, id);
        uint64_t end = fragment->is_last ? site->pc + site->length : fragment[1].start;
        *array_push(&mapping->stretches) =
            (struct stretch){fragment->start - base, end - base, fragment->count};
    }
}

bool add_line_counts(struct compiler_profile *profile, const struct program *program,
                     uint32_t module, struct symbolizer *symbolizer, struct bough_error *error)
{
    (void)error;
    struct mapping mapping = {program, bough_reader_module(program->subject->reader, module),
                              symbolizer, .tree = &profile->tree};
    find_stretches(&mapping);
    symbolizer_visit_rows(symbolizer, &(struct row_visitor){has_run, add_row, &mapping});
    for (uint32_t id = 0; id < program->arcs.list.count; id++)
        add_call(&mapping, id);
    sample_tree_end_run(&profile->tree);
    free(mapping.stretches.items);
    return true;
}
