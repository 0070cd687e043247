/* Copies a block of the guest's code into the cache, changing only what has to change: branches,
 * system calls, and uses of rip, r11 and %gs. */
#ifndef BOUGH_ENGINE_X86_TRANSLATE_H
#define BOUGH_ENGINE_X86_TRANSLATE_H

#include "engine/cache.h"

/* The block at which a thread goes on, in its mode. Needs the engine's lock, and may flush the
 * cache. Returns NULL if the page at `touched` has to be touched first; see scan_block. */
struct block *translate(const struct thread *thread, uint64_t touched);

#endif
