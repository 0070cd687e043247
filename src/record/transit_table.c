#include "record/transit_table.h"

#include <sys/mman.h>

enum {
    FIRST_BITS = 11,
    /* Small tables are kept sparse, for fewer collisions; large ones dense, for their memory. */
    SPARSE_BITS = 17,
    LARGE_BITS = 19, /* Up to here a table grows fourfold, since fresh memory is dear. */
    HUGE_PAGE = 2 << 20,
};

/* The last is no pair's home. */
static size_t slot_count(const struct transit_table *table)
{
    return table->slots ? ((size_t)1 << table->bits) + 1 : 0;
}

static size_t capacity_of(const struct transit_table *table)
{
    return slot_count(table) / 8 * (table->bits < SPARSE_BITS ? 3 : 5);
}

/* The pair's slot, or the empty one where it belongs. */
static struct transit *probe(const struct transit_table *table, uint64_t pair)
{
    struct transit *slot = transit_home(table->slots, table->bits, pair),
                   *last = table->slots + slot_count(table) - 1;
    while (slot->pair != pair && slot->pair != 0)
        slot = slot == last ? table->slots : slot + 1;
    return slot;
}

static void map_slots(struct transit_table *table, unsigned bits)
{
    size_t size = (((size_t)1 << bits) + 1) * sizeof *table->slots;
    table->bits = bits;
    table->slots = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | (size < HUGE_PAGE ? MAP_POPULATE : 0), -1, 0);
    if (table->slots == MAP_FAILED)
        out_of_memory();
    if (size >= HUGE_PAGE)
        madvise(table->slots, size, MADV_HUGEPAGE);
}

static void unmap_slots(const struct transit_table *table)
{
    if (table->slots)
        munmap(table->slots, slot_count(table) * sizeof *table->slots);
}

void transit_table_reserve(struct transit_table *table, size_t count)
{
    while (table->used + count > capacity_of(table)) {
        struct transit_table old = *table;
        map_slots(table, old.slots ? old.bits + (old.bits < LARGE_BITS ? 2 : 1) : FIRST_BITS);
        for (size_t i = 0; i < slot_count(&old); i++)
            if (old.slots[i].pair != 0)
                *probe(table, old.slots[i].pair) = old.slots[i];
        unmap_slots(&old);
    }
}

/* It changes places with the idler of the two near home, if it is much busier. Both stay within
 * reach of a probe. */
struct transit *transit_find(struct transit_table *table, uint64_t pair)
{
    struct transit *found = probe(table, pair),
                   *idler = transit_home(table->slots, table->bits, pair);
    if (found->pair == 0)
        return NULL;
    idler += idler[1].count < idler[0].count;
    if (found->count / 2 <= idler->count)
        return found;
    struct transit displaced = *idler;
    *idler = *found;
    *found = displaced;
    return idler;
}

static struct move move_along(const struct way *way, const struct encoder *encoder)
{
    struct move move = NO_MOVE;
    move.conditionals = way->conditionals;
    for (size_t i = 0; i < way->edge_count; i++)
        if (!move_append(&move, &encoder->edges.items[way->edges[i]].move))
            return (struct move){.popped = UINT32_MAX};
    return move;
}

struct transit *transit_add(struct transit_table *table, uint64_t pair, const struct way *way,
                            const struct encoder *encoder)
{
    struct transit *transit = probe(table, pair);
    *transit = (struct transit){.move = move_along(way, encoder),
                                .pair = pair,
                                .node = way->node,
                                .first_edge = (uint32_t)table->edges.count,
                                .edge_count = way->edge_count};
    for (size_t i = 0; i < way->edge_count; i++)
        *array_push(&table->edges) = way->edges[i];
    table->used++;
    return transit;
}

void transit_table_clear(struct transit_table *table, struct encoder *encoder)
{
    for (size_t slot = 0; slot < slot_count(table); slot++) {
        const struct transit *transit = &table->slots[slot];
        for (size_t i = 0; i < transit->edge_count; i++)
            encoder->edges.items[table->edges.items[transit->first_edge + i]].executed +=
                transit->count;
    }
    unmap_slots(table);
    free(table->edges.items);
    *table = (struct transit_table){0};
}
