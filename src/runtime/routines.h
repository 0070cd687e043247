/* Spells words out as calls of the user's <bough/routines.h>, or of the minimal trace's. */
#ifndef BOUGH_RUNTIME_ROUTINES_H
#define BOUGH_RUNTIME_ROUTINES_H

#include <stdbool.h>
#include <stdint.h>

/* In a program, what stands in for a routine that is not linked. In a library it is NULL. */
void __bough_absent(void) __attribute__((weak, visibility("hidden")));

void routines_find(void);
/* False if there are none to call. */
bool routines_start(void);
bool routines_are_users(void);

void routines_switch_thread(uint32_t thread);
void routines_take(uint32_t word);
void routines_access(uint64_t address, uint32_t size, bool is_store);
void routines_finish(void);

#endif
