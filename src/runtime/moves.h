/* The trace's graph. A node is the last word, and a *move* is what the next word adds to a chunk.
 * So finding a move does not wait for the one before it. */
#ifndef BOUGH_RUNTIME_MOVES_H
#define BOUGH_RUNTIME_MOVES_H

#include "runtime/events.h"

struct move {
    uint64_t key; /* 0 in a free place. */
    union {
        uint64_t codes; /* The first `size` bytes go into the chunk. */
        struct {
            uint32_t id, edge_count;
        } node; /* If the key's second word is 0. */
    };
    uint64_t executed;
    uint32_t instructions;
    uint8_t size, conditionals;
    int8_t depth_change;
    uint8_t irregular_link; /* LINK_CALLBACK, LINK_UNWIND or 0. */
};

struct move_table {
    struct move *moves;
    unsigned shift; /* 64 less the bits of an index. */
};

static inline uint64_t move_key(uint32_t before, uint32_t word)
{
    return (uint64_t)before << 32 | word;
}

/* Where a move is most likely to be. */
static inline struct move *move_home(struct move_table table, uint64_t key)
{
    return &table.moves[key * 0x9e3779b97f4a7c15 >> table.shift];
}

/* Both of these may add to the graph, and so change the table. */
struct move *moves_find(uint32_t before, uint32_t word);
uint32_t moves_node(uint32_t word);
struct move_table moves_table(void);

/* Writes the nodes and edges that are new since the last time. */
void moves_write(void);
/* Adds the moves' executions to their sites. */
void moves_count(void);
void moves_forget(void);

#endif
