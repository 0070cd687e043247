/* The trace's graph. A node is the last word, and each pair of words has what the second adds to a
 * chunk. So finding a pair does not wait for the one before it. */
#ifndef BOUGH_RUNTIME_PAIRS_H
#define BOUGH_RUNTIME_PAIRS_H

#include "runtime/events.h"

struct word_pair {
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

struct pair_table {
    struct word_pair *pairs;
    unsigned shift; /* 64 less the bits of an index. */
};

static inline uint64_t pair_key(uint32_t before, uint32_t word)
{
    return (uint64_t)before << 32 | word;
}

/* Where a pair is most likely to be. */
static inline struct word_pair *pair_home(struct pair_table table, uint64_t key)
{
    return &table.pairs[key * 0x9e3779b97f4a7c15 >> table.shift];
}

/* Both of these may add to the graph, and so change the table. */
struct word_pair *pairs_find(uint32_t before, uint32_t word);
uint32_t pairs_node(uint32_t word);
struct pair_table pairs_table(void);

/* Writes the nodes and edges that are new since the last time. */
void pairs_write(void);
/* Adds the pairs' executions to their sites. */
void pairs_count(void);
void pairs_forget(void);

#endif
