/* The analysis routines of HALT (Young and Smith, "Branch Instrumentation in SUIF"), for `bough
 * cc --instrument`, `bough replay` and `bough record --analysis`. Define those that you need. They
 * are called one at a time. Including this header is optional, but gives C++ the right linkage. */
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
/* For each switch or indirect jump. `way` tells that branch's destinations apart, from 0. */
void _bt_multiway(unsigned brnum, unsigned way);
/* After _bt_call: who is called. Functions have small numbers of their own. */
void _bt_enter(unsigned function);
/* Before each load and store of a program that was compiled or recorded with --memory. */
void _bt_load(unsigned long long address, unsigned size);
void _bt_store(unsigned long long address, unsigned size);

/* Just before _bt_cleanup, for each function that _bt_enter was given. */
void _bt_name(unsigned function, const char *name);
/* Likewise for each branch that _bt_record or _bt_multiway was given. The texts last for the call.
 * `where` is a source position, or else a module and an address; `function` may be empty. */
void _bt_describe(unsigned brnum, const char *where, const char *function);

#pragma GCC visibility pop

/* Applies a macro to the name of each routine, without its _bt_. */
// clang-format off
#define BOUGH_EACH_ROUTINE(apply)                                                                  \
    apply(startup) apply(cleanup) apply(call) apply(return) apply(record) apply(thread)            \
    apply(multiway) apply(enter) apply(load) apply(store) apply(name) apply(describe)
// clang-format on

#ifdef __cplusplus
}
#endif

#endif
