/* What switch.S provides, and what it calls. */
#ifndef BOUGH_ENGINE_X86_SWITCH_H
#define BOUGH_ENGINE_X86_SWITCH_H

#include "engine/thread.h"

/* Ways out of the cache, which call the dispatcher on the engine's stack and go where it says. */
extern const char leave_by_exit[], leave_by_miss[];
/* Drops the engine's stack and goes on at the thread's pc. */
_Noreturn void resume_guest(void);
/* Drops the caller's stack for the thread's own, and calls `function` there. */
_Noreturn void call_on_engine_stack(void (*function)(void *), void *argument);

const uint8_t *dispatch_exit(struct thread *thread);
const uint8_t *dispatch_miss(struct thread *thread, uint64_t target);
const uint8_t *dispatch_pc(struct thread *thread);

/* A system call that a signal for the guest forestalls or interrupts. From `interruptible_start`
 * to `interruptible_syscall` it has not started, or the kernel has wound it back to restart it. */
long interruptible_call(long number, const uint64_t arguments[6]);
extern const char interruptible_start[], interruptible_syscall[], interruptible_abandon[];

/* The instruction in guarded_copy that may fault, and where to go on if it does. */
extern const char guarded_copy_access[], guarded_copy_stop[];

/* Makes a clone call whose child has `child`'s stack and calls `start` with it. */
long clone_call(long number, const uint64_t arguments[6], void (*start)(struct thread *),
                struct thread *child);
_Noreturn void unmap_and_exit(void *memory, size_t size, long status);
/* Loads the guest's registers and goes on at its own code. */
_Noreturn void resume_natively(const struct thread *thread, uint64_t pc);
/* Has the kernel load a context, as if returning from a handler. */
_Noreturn void load_context(const void *context);
/* The kernel's way to handle_signal, and back. */
extern const char signal_entry[], return_from_handler[];

#endif
