/* Gives each distinct byte string a dense id, in order of first appearance. Serves as bough's
 * hash map too: keep the values in an array indexed by id. */
#ifndef BOUGH_BASE_INTERNER_H
#define BOUGH_BASE_INTERNER_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

#define INTERNER_ABSENT UINT32_MAX

struct interner_slot {
    uint32_t hash, id_plus_one;
};

/* A zeroed interner is empty. */
struct interner {
    ARRAY(char *) keys;
    ARRAY(char *) pools;
    char *pool_next;
    size_t pool_left;
    struct interner_slot *slots;
    size_t slot_count;
};

uint64_t hash_bytes(const void *bytes, size_t size);

/* Structures used as keys must have no padding. `is_new` may be NULL. */
uint32_t intern(struct interner *interner, const void *key, size_t size, bool *is_new);
uint32_t interner_find(const struct interner *interner, const void *key, size_t size);
/* Returns the interner's own copy. */
const char *intern_string(struct interner *interner, const char *text);
void interner_free(struct interner *interner);

static inline uint32_t interner_count(const struct interner *interner)
{
    return (uint32_t)interner->keys.count;
}

/* Keys never move, are aligned to 8 bytes, and are followed by a zero byte. */
static inline const void *interner_key(const struct interner *interner, uint32_t id)
{
    return interner->keys.items[id];
}

static inline size_t interner_key_size(const struct interner *interner, uint32_t id)
{
    return ((const uint32_t *)interner_key(interner, id))[-1];
}

#endif
