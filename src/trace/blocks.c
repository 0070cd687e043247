/* A branch and a distance back from it tell the start, so that is worked out only for a new block.
 * A mark has no address, and its blocks are known by their start. */
#include "trace/blocks.h"

#include "trace/catalog.h"

enum { FIRST_SLOTS = 4096 };

#define BY_START (UINT64_C(1) << 63)

static inline size_t home_of(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15 >> 36;
}

static inline struct block_slot *probe(const struct block_table *table, uint64_t key)
{
    for (size_t i = home_of(key);; i++) {
        struct block_slot *slot = &table->slots[i & table->slot_mask];
        if (slot->key == key || slot->id_plus_one == 0)
            return slot;
    }
}

static void make_room(struct block_table *table)
{
    if (3 * table->list.count < table->slot_mask)
        return;
    struct block_slot *old = table->slots;
    size_t old_count = old ? table->slot_mask + 1 : 0, count = MAX(2 * old_count, FIRST_SLOTS);
    table->slots = allocate(count, sizeof *old);
    table->slot_mask = count - 1;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].id_plus_one)
            *probe(table, old[i].key) = old[i];
    free(old);
}

static __attribute__((noinline)) uint32_t
find_slowly(struct block_table *table, const struct bough_batch *batch, size_t index, uint64_t key)
{
    struct block block = {index ? batch_successor(batch, index - 1) : table->next_start,
                          bough_event_site(batch->events[index]), batch->distances[index]};
    if (!block.start || site_is_mark(&batch->sites[block.site]))
        key = BY_START | hash_bytes(&block, sizeof block);
    make_room(table);
    struct block_slot *slot = probe(table, key);
    if (slot->id_plus_one == 0) {
        *array_push(&table->list) = block;
        *slot = (struct block_slot){key, (uint32_t)table->list.count};
    }
    return slot->id_plus_one - 1;
}

void blocks_in_batch(struct block_table *table, const struct bough_batch *batch, uint32_t *ids)
{
    make_room(table);
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t key = (uint64_t)bough_event_site(batch->events[i]) << 32 | batch->distances[i];
        /* Nearly all are at home or next to it, and which is no branch. */
        size_t home = home_of(key);
        const struct block_slot *slot =
            &table->slots[(home + (table->slots[home & table->slot_mask].key != key)) &
                          table->slot_mask];
        if (__builtin_expect(slot->key != key, 0))
            slot = probe(table, key);
        ids[i] = __builtin_expect(slot->id_plus_one != 0, 1) ? slot->id_plus_one - 1
                                                             : find_slowly(table, batch, i, key);
    }
    if (batch->count > 0)
        table->next_start = batch_successor(batch, batch->count - 1);
}

void block_table_free(struct block_table *table)
{
    free(table->list.items);
    free(table->slots);
}
