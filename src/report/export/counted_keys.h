/* Counts by key. */
#ifndef BOUGH_REPORT_EXPORT_COUNTED_KEYS_H
#define BOUGH_REPORT_EXPORT_COUNTED_KEYS_H

#include "base/interner.h"

struct counted_keys {
    struct interner keys;
    ARRAY(uint64_t) counts;
};

static inline uint64_t *count_of_key(struct counted_keys *table, const void *key, size_t size)
{
    uint32_t id = intern(&table->keys, key, size, NULL);
    return &array_extend(&table->counts, id + 1)[id];
}

static inline void counted_keys_free(struct counted_keys *table)
{
    interner_free(&table->keys);
    free(table->counts.items);
    *table = (struct counted_keys){0};
}

#endif
