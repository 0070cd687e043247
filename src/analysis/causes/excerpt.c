#include "analysis/causes/excerpt.h"

#include "base/interner.h"
#include "base/memory.h"

#include <string.h>

enum { CAPACITY = EXCERPT_BLOCK * EXCERPT_BLOCKS };

static void drop_odd_blocks(struct excerpt *excerpt)
{
    for (size_t block = 1; block < EXCERPT_BLOCKS / 2; block++) {
        size_t to = block * EXCERPT_BLOCK, size = EXCERPT_BLOCK * sizeof(uint32_t);
        memcpy(excerpt->entries + to, excerpt->entries + 2 * to, size);
        memcpy(excerpt->contexts + to, excerpt->contexts + 2 * to, size);
    }
    excerpt->count /= 2;
    excerpt->halvings++;
}

void excerpt_append(struct excerpt *excerpt, const uint32_t *entries, const uint32_t *contexts,
                    size_t count)
{
    if (!excerpt->entries) { /* Pages that are never written cost nothing. */
        excerpt->entries = allocate(CAPACITY, sizeof *excerpt->entries);
        excerpt->contexts = allocate(CAPACITY, sizeof *excerpt->contexts);
    }
    while (count > 0) {
        size_t part = MIN(count, EXCERPT_BLOCK - excerpt->offered % EXCERPT_BLOCK);
        uint64_t block = excerpt->offered / EXCERPT_BLOCK;
        if (block % (UINT64_C(1) << excerpt->halvings) == 0) {
            if (excerpt->count == CAPACITY)
                drop_odd_blocks(excerpt);
            memcpy(excerpt->entries + excerpt->count, entries, part * sizeof *entries);
            memcpy(excerpt->contexts + excerpt->count, contexts, part * sizeof *contexts);
            excerpt->count += part;
        }
        excerpt->offered += part;
        entries += part;
        contexts += part;
        count -= part;
    }
}

void excerpt_free(struct excerpt *excerpt)
{
    free(excerpt->entries);
    free(excerpt->contexts);
}

size_t history_probe(const struct history *history, size_t probe, size_t count)
{
    size_t first = probe * history->count / count,
           size = (probe + 1) * history->count / count - first;
    return first + (hash_bytes(&probe, sizeof probe) >> 32) % size;
}
