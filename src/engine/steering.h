/* Whether a thread is being recorded. Three things decide it, and all must agree:
 *
 * - its process's switch, which `bough control` and markers both set;
 * - its own toggle, which a marker flips;
 * - with --within, whether it is inside one of the functions.
 *
 * The answer is a mode, and each mode has translations of its own. Whatever changes the answer
 * brings the thread to the engine, which settles its mode on the way back into the cache. */
#ifndef BOUGH_ENGINE_STEERING_H
#define BOUGH_ENGINE_STEERING_H

#include "engine/thread.h"

void steering_init(const struct inherited_steering *inherited);
void steering_bequeath(struct inherited_steering *inherited);
/* For a new thread or process, after its ring is open. `parent` may be the thread itself. */
void steering_inherit(struct thread *child, const struct thread *parent, uint64_t clone_flags);

/* For a thread that is about to run the block at its pc. Needs the engine's lock. */
void steering_settle(struct thread *thread);
/* Whether a thread in the cache has to come out for that. */
bool steering_is_unsettled(const struct thread *thread);

/* For a signal's frame at this address. Returns whether the handler is left out of the region that
 * it interrupts. */
bool steering_enter_handler(struct thread *thread, uint64_t frame);

/* Does what the Valgrind request at rax asks, if it is one of Callgrind's or Cachegrind's. */
void steering_obey_marker(struct thread *thread);

#endif
