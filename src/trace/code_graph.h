/* A function's control-flow graph as the compiler saw it: what a GRPH section holds. Places in a
 * function are *slots*, one for each IR instruction, counted from its entry. */
#ifndef BOUGH_TRACE_CODE_GRAPH_H
#define BOUGH_TRACE_CODE_GRAPH_H

#include "trace/wire.h"

enum { MAX_FUNCTION_SLOTS = 1 << 24 };

enum block_kind {
    BLOCK_EXIT,
    BLOCK_JUMP,
    BLOCK_BRANCH,   /* Its first successor is for a true condition. */
    BLOCK_MULTIWAY, /* Cases with one destination are one successor. */
    BLOCK_INVOKE,   /* A call, with a normal successor and one for exceptions. */
};

enum code_graph_flag {
    GRAPH_LOCAL = 1,        /* Other files may have a function of this name. */
    GRAPH_SHARES_SITES = 2, /* Some of its branches were given numbers. */
};

struct code_block {
    uint32_t slot, last_slot; /* Of its first instruction and its terminator. */
    uint32_t first_successor, successor_count;
    enum block_kind kind;
};

struct code_graph {
    char *name; /* As the linker spells it. */
    uint64_t hash;
    unsigned flags;
    uint32_t slot_count;
    ARRAY(struct code_block) blocks; /* By slot. */
    ARRAY(uint32_t) successors;
    ARRAY(uint32_t) inlinable_calls; /* Slots, rising. */
};

void put_code_graph(byte_array *out, const struct code_graph *graph);
/* The graph is to be freed even if the cursor turns bad. */
void get_code_graph(struct cursor *in, struct code_graph *graph);
void code_graph_free(struct code_graph *graph);

/* The block that holds a slot. */
const struct code_block *code_graph_block(const struct code_graph *graph, uint32_t slot);

static inline uint32_t block_successor(const struct code_graph *graph,
                                       const struct code_block *block, uint32_t way)
{
    return graph->successors.items[block->first_successor + way];
}

static inline bool block_decides(const struct code_block *block)
{
    return block->kind == BLOCK_BRANCH || block->kind == BLOCK_MULTIWAY;
}

#endif
