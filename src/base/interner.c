#include "base/interner.h"

#include <string.h>

enum { FIRST_SLOT_COUNT = 64, POOL_SIZE = 64 << 10 };

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    uint64_t hash = size, word;
    for (; size >= sizeof word; next += sizeof word, size -= sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *next++;
    return mix(mix(hash, word), 0);
}

static struct interner_slot *probe(const struct interner *interner, const void *key, size_t size,
                                   uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct interner_slot *slot = &interner->slots[i & (interner->slot_count - 1)];
        if (slot->id_plus_one == 0)
            return slot;
        uint32_t id = slot->id_plus_one - 1;
        if (slot->hash == hash && interner_key_size(interner, id) == size &&
            memcmp(interner_key(interner, id), key, size) == 0)
            return slot;
    }
}

static void grow_slots(struct interner *interner)
{
    size_t count = MAX(interner->slot_count * 2, FIRST_SLOT_COUNT);
    struct interner_slot *slots = allocate(count, sizeof *slots);
    for (size_t old = 0; old < interner->slot_count; old++) {
        if (interner->slots[old].id_plus_one == 0)
            continue;
        size_t i = interner->slots[old].hash & (count - 1);
        while (slots[i].id_plus_one != 0)
            i = (i + 1) & (count - 1);
        slots[i] = interner->slots[old];
    }
    free(interner->slots);
    interner->slots = slots;
    interner->slot_count = count;
}

/* An entry is a 32-bit size, the key, and a zero. Entries start 4 bytes off the key's alignment. */
static char *store_key(struct interner *interner, const void *key, size_t size)
{
    uint32_t stored_size = (uint32_t)size;
    size_t needed = (sizeof stored_size + size + 1 + 7) & ~(size_t)7;
    if (needed > interner->pool_left) {
        interner->pool_left = MAX(needed, POOL_SIZE);
        char *pool = allocate(interner->pool_left + sizeof stored_size, 1);
        *array_push(&interner->pools) = pool;
        interner->pool_next = pool + sizeof stored_size;
    }
    char *entry = interner->pool_next;
    interner->pool_next += needed;
    interner->pool_left -= needed;
    memcpy(entry, &stored_size, sizeof stored_size);
    return memcpy(entry + sizeof stored_size, key, size);
}

uint32_t intern(struct interner *interner, const void *key, size_t size, bool *is_new)
{
    if (interner->keys.count * 2 >= interner->slot_count)
        grow_slots(interner);
    uint32_t hash = (uint32_t)hash_bytes(key, size);
    struct interner_slot *slot = probe(interner, key, size, hash);
    if (is_new)
        *is_new = slot->id_plus_one == 0;
    if (slot->id_plus_one == 0) {
        char *copy = store_key(interner, key, size);
        *array_push(&interner->keys) = copy;
        *slot = (struct interner_slot){hash, interner_count(interner)};
    }
    return slot->id_plus_one - 1;
}

uint32_t interner_find(const struct interner *interner, const void *key, size_t size)
{
    if (interner->slot_count == 0)
        return INTERNER_ABSENT;
    return probe(interner, key, size, (uint32_t)hash_bytes(key, size))->id_plus_one - 1;
}

const char *intern_string(struct interner *interner, const char *text)
{
    return interner_key(interner, intern(interner, text, strlen(text), NULL));
}

void interner_free(struct interner *interner)
{
    for (size_t i = 0; i < interner->pools.count; i++)
        free(interner->pools.items[i]);
    free(interner->pools.items);
    free(interner->keys.items);
    free(interner->slots);
    *interner = (struct interner){0};
}
