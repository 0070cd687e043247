/* The analysis routines of HALT (Young and Smith, "Branch Instrumentation in SUIF"), for `bough
 * replay` and `bough record --analysis`. Define those that you need. They are called from one
 * thread. Including this header is optional, but gives C++ the right linkage. */
#ifndef BOUGH_ROUTINES_H
#define BOUGH_ROUTINES_H

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Before and after every other routine. */
void _bt_startup(void);
void _bt_cleanup(void);

/* For each call and return. They need not pair up: think of longjmp, exceptions and exit. */
void _bt_call(void);
void _bt_return(void);

/* For each conditional branch, with 1 if it was taken and otherwise 0. */
void _bt_record(unsigned brnum, int cond);

/* The rest are bough's own. */

/* The events from here on are this thread's. Threads count from 1. */
void _bt_thread(unsigned thread);
/* Just before _bt_cleanup, for each branch that _bt_record was given. The texts last for the call.
 * `where` is a source position, or else a module and an address; `function` may be empty. */
void _bt_describe(unsigned brnum, const char *where, const char *function);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
