/* Giving up on a process that does what the engine cannot follow. Its threads go on natively from
 * where they are, and the trace says that it is not complete. */
#ifndef BOUGH_ENGINE_NATIVE_H
#define BOUGH_ENGINE_NATIVE_H

#include "engine/thread.h"

/* Has the thread leave when it next enters the engine. `deed` completes "PROGRAM went on unrecorded
 * after it". Returns CALL_NOT_STARTED, so that a system call is made again natively. */
long ask_to_go_native(struct thread *thread, const char *deed);
/* For a thread whose course is COURSE_LEAVING. It takes the rest of its process along. */
_Noreturn void go_native(struct thread *thread);
/* Whether a signal is only the one by which a leaving thread wakes another. */
bool is_wake_up(const struct thread *thread, int number, int code);

#endif
