/* Where the functions of --within begin. The recorder knows the symbols, and answers for each
 * module as it is mapped. All of it needs the engine's lock. */
#ifndef BOUGH_ENGINE_ENTRIES_H
#define BOUGH_ENGINE_ENTRIES_H

#include "engine/system.h"

void entries_note(uint32_t mapping, uint64_t bias, struct entry_list list);
/* The first from `pc` on in its module, or UINT64_MAX. */
uint64_t next_entry(uint64_t pc);

#endif
