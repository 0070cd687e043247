/* iret and far returns that stay in 64-bit code, as runtimes use them to load a whole context. */
#ifndef BOUGH_ENGINE_X86_FAR_RETURN_H
#define BOUGH_ENGINE_X86_FAR_RETURN_H

#include "engine/thread.h"

/* Runs the one at the thread's pc. Returns false, having changed nothing, if it would fault or
 * enter another segment. */
bool emulate_far_return(struct thread *thread);

#endif
