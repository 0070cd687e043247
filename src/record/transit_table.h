/* A transit is what two words in a row stand for. Words are taken by their code's numbers, so one
 * table serves every process of a recording, and grows only with the code. */
#ifndef BOUGH_RECORD_TRANSIT_TABLE_H
#define BOUGH_RECORD_TRANSIT_TABLE_H

#include "engine/protocol.h"
#include "trace/encoder.h"

/* The edges from the beginning of one word's blocks to the beginning of the next's. */
struct way {
    uint32_t edges[MAX_MEMBERS], edge_count;
    uint32_t node;        /* Where it ends. */
    uint8_t conditionals; /* While skipping there are no edges, and only these are known. */
};

/* One cache line. */
struct transit {
    /* Where its edges make no single move, one that never matches stands in, and they are taken one
     * by one. */
    _Alignas(64) struct move move;
    uint32_t node, first_edge, edge_count;
    uint64_t pair; /* 0 in a free slot. */
    uint64_t count;
};

_Static_assert(sizeof(struct transit) == 64, "a transit is one cache line");

/* A zeroed table is empty. */
struct transit_table {
    struct transit *slots;
    unsigned bits;
    size_t used;
    ARRAY(uint32_t) edges;
};

/* A busy pair is there or in the next slot. */
static inline struct transit *transit_home(struct transit *slots, unsigned bits, uint64_t pair)
{
    return &slots[pair * 0x9e3779b97f4a7c15 >> (64 - bits)];
}

/* Makes sure that `count` more can be added without the table moving. */
void transit_table_reserve(struct transit_table *table, size_t count);
/* For a pair that is not near home. Returns NULL if it is new. Other transits may change slots. */
struct transit *transit_find(struct transit_table *table, uint64_t pair);
struct transit *transit_add(struct transit_table *table, uint64_t pair, const struct way *way,
                            const struct encoder *encoder);
/* Adds its counts to the trace's, and empties it. */
void transit_table_clear(struct transit_table *table, struct encoder *encoder);

#endif
