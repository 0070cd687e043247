/* Where an indirect branch finds its target's block without leaving the cache. All of it needs the
 * engine's lock.
 *
 * The branch indexes a table by its target's low 16 bits. The blocks that share a slot form a
 * chain: each begins with a check of the whole address, which jumps on to the next. A slot whose
 * chain grows long is crowded: it then leads to a routine that hashes the whole address into a
 * second table. */
#ifndef BOUGH_ENGINE_LOOKUP_H
#define BOUGH_ENGINE_LOOKUP_H

#include "engine/cache.h"

enum { LOOKUP_SLOTS = 1 << 16, LOOKUP_CODE_SIZE = 128 * MODES };

/* Starts afresh, with second tables of 2^bits slots, and LOOKUP_CODE_SIZE bytes at `code`. No
 * thread may be in the cache. */
void lookup_reset(unsigned bits, uint8_t *code);
/* Each mode has its own, which is aligned to its size. */
const void *lookup_table(uint8_t mode);
struct extent lookup_extent(uint8_t mode);
/* Puts a mode's tables where another process had them, if that is free. The caller fills in the
 * extent. */
bool lookup_place(uint8_t mode, void *start);

void lookup_add(struct block *block);
void lookup_remove(const struct block *block);

#endif
