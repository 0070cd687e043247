#include "analysis/correlation/traced_code.h"

#include "trace/attachments.h"
#include "trace/layout.h"

void cfg_of_graph(struct cfg *cfg, const struct code_graph *graph)
{
    *cfg = (struct cfg){0};
    for (size_t i = 0; i < graph->blocks.count; i++) {
        const struct code_block *block = &graph->blocks.items[i];
        cfg_add_block(cfg, block->last_slot - block->slot + 1);
        for (uint32_t way = 0; way < block->successor_count; way++)
            cfg_add_edge(cfg, block_successor(graph, block, way));
        if (block->successor_count == 0)
            cfg_add_edge(cfg, CFG_EXIT);
    }
    cfg_finish(cfg);
}

static void read_section(struct traced_code *code, struct cursor *in, struct profile *profile)
{
    const char *file = intern_string(&profile->files, get_string(in));
    if (!cursor_has_more(in))
        return;
    struct traced_function *function = array_push(&code->functions);
    struct code_graph *graph = &function->graph;
    function->entry = get_number(in);
    get_code_graph(in, graph);
    if (in->bad)
        return;
    cfg_of_graph(&function->cfg, graph);
    function->id =
        profile_add_function(profile, (struct profiled_function){file, graph->name, graph->hash, 0,
                                                                 graph->flags & GRAPH_LOCAL});
}

static int by_entry(const void *left, const void *right)
{
    const struct traced_function *a = left, *b = right;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

bool traced_code_read(struct traced_code *code, const struct subject *subject,
                      struct profile *profile, struct bough_error *error)
{
    *code = (struct traced_code){0};
    struct attachment_search search = {.tag = SECTION_GRAPH};
    enum attachment_result result = ATTACHMENT_NONE;
    struct cursor in = {0};
    while (!in.bad &&
           (result = attachment_next(subject->reader, &search, error)) == ATTACHMENT_FOUND) {
        in = (struct cursor){search.payload.items, search.payload.items + search.payload.count,
                             false};
        read_section(code, &in, profile);
    }
    free(search.payload.items);
    if (in.bad)
        return attachment_damaged(subject->reader, &search, error);
    qsort(array_extend(&code->functions, 0), code->functions.count, sizeof *code->functions.items,
          by_entry);
    for (size_t i = 0; i < code->functions.count; i++)
        if (code->functions.items[i].graph.flags & GRAPH_SHARES_SITES)
            return fail(error,
                        "%s: its branches share numbers, so paths cannot be told; instrument "
                        "without =N in --branch",
                        subject->name);
    return result == ATTACHMENT_NONE;
}

void traced_code_free(struct traced_code *code)
{
    for (size_t i = 0; i < code->functions.count; i++) {
        code_graph_free(&code->functions.items[i].graph);
        cfg_free(&code->functions.items[i].cfg);
    }
    free(code->functions.items);
}

const struct traced_function *traced_function_at(const struct traced_code *code, uint64_t pc,
                                                 uint32_t *slot)
{
    const struct traced_function *function = code->functions.items;
    if (code->functions.count == 0 || pc < function->entry)
        return NULL;
    for (size_t count = code->functions.count; count > 1; count -= count / 2)
        if (function[count / 2].entry <= pc)
            function += count / 2;
    *slot = (uint32_t)MIN((pc - function->entry) / SLOT_SIZE, UINT32_MAX);
    return *slot < function->graph.slot_count ? function : NULL;
}
