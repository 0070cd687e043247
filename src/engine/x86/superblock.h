/* A superblock is a copy of blocks that often run in a row, laid end to end. */
#ifndef BOUGH_ENGINE_X86_SUPERBLOCK_H
#define BOUGH_ENGINE_X86_SUPERBLOCK_H

#include "engine/cache.h"

/* Builds one from as many of the `count` blocks as it can, and has it stand in for the first. The
 * path has one more, which shows the last one's likely exit. Returns how many it took: 0, or at
 * least 2. Needs the lock, and room in the cache. */
size_t superblock_build(struct block *const *path, size_t count);

/* The word that a superblock writes when it is left from a member. */
uint32_t superblock_word(const struct block *superblock, size_t member);
/* The instruction that a side exit leaves before, given where it records. */
static inline size_t side_exit_instruction(const uint8_t *record)
{
    return record[-1];
}

#endif
