/* Generated code that is both writable and executable checks its source at every entry. A page of
 * it that is found to be hot is sealed instead: made read-only behind the guest's back, so that its
 * blocks need no check. A store to it then faults, and breaks the seal for a while.
 *
 * The kernel's own stores would fail instead, so system calls break seals too. */
#ifndef BOUGH_ENGINE_SEALS_H
#define BOUGH_ENGINE_SEALS_H

#include "engine/system.h"

/* These take the engine's lock. */

/* For a block that checks its source, and was running when its thread's ring was handed over. */
void seal_if_worthwhile(uint64_t pc, uint64_t stack_pointer);
/* For a store that the kernel refused. Returns whether the guest may make it. */
bool seal_explains_fault(uint64_t address);
/* Returns whether there were any between the two. */
bool break_seals(uint64_t start, uint64_t end);
/* Breaks all, and makes no more. */
void forbid_seals(void);

#endif
