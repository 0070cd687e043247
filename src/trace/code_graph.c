#include "trace/code_graph.h"

void put_code_graph(byte_array *out, const struct code_graph *graph)
{
    put_string(out, graph->name);
    put_number(out, graph->hash);
    put_number(out, graph->flags);
    put_number(out, graph->blocks.count);
    for (size_t i = 0; i < graph->blocks.count; i++) {
        const struct code_block *block = &graph->blocks.items[i];
        uint32_t end = i + 1 < graph->blocks.count ? block[1].slot : graph->slot_count;
        put_number(out, block->last_slot - block->slot);
        put_number(out, end - block->last_slot - 1);
        put_number(out, block->kind);
        put_number(out, block->successor_count);
        for (uint32_t way = 0; way < block->successor_count; way++)
            put_number(out, block_successor(graph, block, way));
    }
    put_number(out, graph->inlinable_calls.count);
    for (size_t i = 0; i < graph->inlinable_calls.count; i++)
        put_number(out, graph->inlinable_calls.items[i]);
}

void get_code_graph(struct cursor *in, struct code_graph *graph)
{
    *graph = (struct code_graph){.name = copy_string(get_string(in))};
    graph->hash = get_number(in);
    graph->flags = (unsigned)get_number(in);
    uint64_t block_count = get_number_below(in, MAX_FUNCTION_SLOTS);
    cursor_require(in, block_count > 0);
    while (graph->blocks.count < block_count && !in->bad) {
        struct code_block *block = array_push(&graph->blocks);
        block->slot = graph->slot_count;
        block->last_slot = block->slot + (uint32_t)get_number_below(in, MAX_FUNCTION_SLOTS);
        graph->slot_count = block->last_slot + 1 + (uint32_t)get_number_below(in, 3);
        cursor_require(in, graph->slot_count < MAX_FUNCTION_SLOTS);
        block->kind = (enum block_kind)get_number_below(in, BLOCK_INVOKE + 1);
        block->first_successor = (uint32_t)graph->successors.count;
        block->successor_count = (uint32_t)get_number_below(in, block_count + 1);
        for (uint32_t way = 0; way < block->successor_count && !in->bad; way++)
            *array_push(&graph->successors) = (uint32_t)get_number_below(in, block_count);
    }
    for (uint64_t left = get_number(in); left > 0 && !in->bad; left--)
        *array_push(&graph->inlinable_calls) = (uint32_t)get_number_below(in, graph->slot_count);
}

void code_graph_free(struct code_graph *graph)
{
    free(graph->name);
    free(graph->blocks.items);
    free(graph->successors.items);
    free(graph->inlinable_calls.items);
}

const struct code_block *code_graph_block(const struct code_graph *graph, uint32_t slot)
{
    const struct code_block *block = graph->blocks.items;
    for (size_t count = graph->blocks.count; count > 1; count -= count / 2)
        if (block[count / 2].slot <= slot)
            block += count / 2;
    return block;
}
