#include "analysis/causes/excerpt.h"

#include "base/memory.h"

#include <string.h>

enum { CAPACITY = EXCERPT_BLOCK * EXCERPT_BLOCKS };

static void drop_odd_blocks(struct excerpt *excerpt)
{
    for (size_t block = 1; block < EXCERPT_BLOCKS / 2; block++)
        memcpy(excerpt->entries + block * EXCERPT_BLOCK,
               excerpt->entries + 2 * block * EXCERPT_BLOCK, EXCERPT_BLOCK * sizeof(uint32_t));
    excerpt->count /= 2;
    excerpt->halvings++;
}

void excerpt_append(struct excerpt *excerpt, const uint32_t *entries, size_t count)
{
    if (!excerpt->entries) /* Pages that are never written cost nothing. */
        excerpt->entries = allocate(CAPACITY, sizeof *excerpt->entries);
    while (count > 0) {
        size_t part = MIN(count, EXCERPT_BLOCK - excerpt->offered % EXCERPT_BLOCK);
        uint64_t block = excerpt->offered / EXCERPT_BLOCK;
        if (block % (UINT64_C(1) << excerpt->halvings) == 0) {
            if (excerpt->count == CAPACITY)
                drop_odd_blocks(excerpt);
            memcpy(excerpt->entries + excerpt->count, entries, part * sizeof *entries);
            excerpt->count += part;
        }
        excerpt->offered += part;
        entries += part;
        count -= part;
    }
}

void excerpt_free(struct excerpt *excerpt)
{
    free(excerpt->entries);
}
