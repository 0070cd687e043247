#include "graph/copy_graph.h"

#include "base/interner.h"

struct copy_graph copy_graph_explore(const struct cfg *cfg, uint64_t first_state, state_step *step,
                                     void *context, uint64_t **states)
{
    struct copy_graph graph = {.cfg = cfg};
    array_extend(&graph.ways, 0);
    struct interner found = {0};
    intern(&found, (uint64_t[]){0, first_state}, 2 * sizeof first_state, NULL);
    for (uint32_t id = 0; id < interner_count(&found) && id <= MOST_COPIES; id++) {
        const uint64_t *key = interner_key(&found, id);
        const struct cfg_block *block = &cfg->blocks.items[key[0]];
        *array_push(&graph.copies) =
            (struct block_copy){(uint32_t)key[0], (uint32_t)graph.ways.count};
        for (uint32_t edge = block->first_edge; edge < block->first_edge + block->edge_count;
             edge++) {
            uint32_t to = cfg->edges.items[edge].to;
            if (to != CFG_EXIT)
                to = intern(&found, (uint64_t[]){to, step(context, key[1], edge)},
                            2 * sizeof first_state, NULL);
            *array_push(&graph.ways) = (struct copy_way){to, 0};
        }
    }
    if (graph.copies.count > MOST_COPIES)
        graph.copies.count = 0;
    if (states)
        *states = allocate(graph.copies.count, sizeof **states);
    for (uint32_t id = 0; states && id < graph.copies.count; id++)
        (*states)[id] = ((const uint64_t *)interner_key(&found, id))[1];
    interner_free(&found);
    return graph;
}

static uint64_t step_both(void *context, uint64_t state, uint32_t edge)
{
    const struct copy_graph **both = context;
    return (uint64_t)copy_way(both[0], (uint32_t)(state >> 32), edge)->to << 32 |
           copy_way(both[1], (uint32_t)state, edge)->to;
}

struct copy_graph copy_graph_product(const struct copy_graph *a, const struct copy_graph *b)
{
    uint64_t *states;
    struct copy_graph graph =
        copy_graph_explore(a->cfg, 0, step_both, (const struct copy_graph *[]){a, b}, &states);
    for (uint32_t id = 0; id < graph.copies.count; id++)
        for (uint32_t way = 0; way < copied_block(&graph, id)->edge_count; way++)
            copy_ways(&graph, id)[way].count =
                copy_ways(a, (uint32_t)(states[id] >> 32))[way].count;
    free(states);
    return graph;
}

void copy_graph_free(struct copy_graph *graph)
{
    free(graph->copies.items);
    free(graph->ways.items);
}

uint64_t copy_graph_growth(const struct copy_graph *graph)
{
    bool *met = allocate(graph->cfg->blocks.count, sizeof *met);
    uint64_t growth = 0;
    for (uint32_t id = 0; id < graph->copies.count; id++) {
        if (met[graph->copies.items[id].block])
            growth += copied_block(graph, id)->size + copied_block(graph, id)->edge_count;
        met[graph->copies.items[id].block] = true;
    }
    free(met);
    return growth;
}

uint64_t copy_graph_misses(const struct copy_graph *graph, const bool *predicted)
{
    uint64_t misses = 0;
    for (uint32_t id = 0; id < graph->copies.count; id++)
        if (predicted[graph->copies.items[id].block])
            misses += MIN(copy_ways(graph, id)[0].count, copy_ways(graph, id)[1].count);
    return misses;
}
