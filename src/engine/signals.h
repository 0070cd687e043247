/* The guest's signals.
 *
 * Its actions, mask and alternate stack are kept here; the kernel knows only the engine's handler.
 * That handler gives the guest a signal at two kinds of place and no other:
 *
 * - at the instruction that faulted, for a fault;
 * - at the beginning of a block, for anything else. Wherever the signal finds the thread, it is
 *   only noted, and the ring is armed so that the next block's record faults. Blocks are short and
 *   system calls are interruptible, so the wait is too.
 *
 * So no state between two instructions of the engine's own ever has to be explained to the guest.
 * The real mask never blocks SIGSEGV or SIGBUS while the guest's code or memory is in use. */
#ifndef BOUGH_ENGINE_SIGNALS_H
#define BOUGH_ENGINE_SIGNALS_H

#include "engine/thread.h"

#include <sys/ucontext.h>

#define SIGNAL_BIT(number) (1ull << ((number)-1))
#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define MEMORY_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS))
/* The engine always handles these. */
#define FAULT_SIGNALS                                                                              \
    (MEMORY_SIGNALS | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP))

enum { HANDLER_DEFAULT, HANDLER_IGNORE };
enum { ACTION_HAS_RESTORER = 0x04000000 };
#define STACK_AUTODISARM (1u << 31)

/* The kernel's ucontext, whose mask is shorter than the C library's. */
struct signal_context {
    uint64_t flags, link;
    stack_t stack;
    mcontext_t machine;
    uint64_t mask;
};

struct system_call;

/* signal_state.c: actions and masks. */

/* Takes over the state that the kernel kept across the exec. */
void signals_init(struct thread *thread, uint64_t ignored);
/* Gives a new thread or process what clone with these flags would. */
void signals_inherit(struct thread *child, const struct thread *parent, uint64_t clone_flags);
/* For a forked child, which now owns its address space whoever its parent was. */
void signals_share_actions(struct thread *thread);
void signals_reset_handlers(struct thread *thread);
/* The action for one delivery. Ask once, since other threads may change it at any time. */
struct signal_action signals_take_action(struct thread *thread, int number);
uint64_t signals_ignored(const struct thread *thread);
/* Lets the kernel see the guest's ignored faults, for an exec without the engine; or hides them. */
void signals_expose_ignored(struct thread *thread, bool exposed);

uint64_t signals_real_mask(const struct thread *thread);
/* These two return CALL_NOT_STARTED, and do nothing, if a signal has to be delivered first. */
long signals_set_real_mask(uint64_t mask);
long signals_apply_mask(const struct thread *thread);
/* Arms the ring if a signal waits. */
void signals_recheck(struct thread *thread);
/* Raises a signal that cannot be blocked or ignored, as a system call's result. */
void signals_force(struct thread *thread, const siginfo_t *info);
/* Gives the kernel the guest's actions, alternate stack and waiting signals, and returns its mask.
 */
uint64_t signals_hand_back(struct thread *thread);
/* Ends the process by a signal's default action. `info` may be NULL. */
_Noreturn void signals_kill(int number, const siginfo_t *info);

stack_t signals_describe_stack(const struct thread *thread, uint64_t stack_pointer);
long signals_set_stack(struct thread *thread, stack_t stack);

long emulate_sigaction(struct system_call *call);
long emulate_sigprocmask(struct system_call *call);
long emulate_sigpending(struct system_call *call);
long emulate_sigtimedwait(struct system_call *call);
long emulate_sigaltstack(struct system_call *call);
/* Runs a call that waits under the mask at this address. 0 is for none, or one out of sight. */
long call_with_mask(struct system_call *call, uint64_t mask_address);

/* signal_handler.c */
void handle_signal(int number, siginfo_t *info, void *context);

/* signal_frame.c: the frame that the guest's handler sees. */

void registers_from_context(struct thread *thread, const struct signal_context *context);
/* Sets the thread up to run its handler, or returns false if the stack has no room. The thread
 * holds the guest's registers, and `real` its vector state and the details of the fault. */
bool enter_handler(struct thread *thread, struct signal_action action, const siginfo_t *info,
                   struct signal_context *real);
/* Makes a context go on in the engine, at the thread's pc. */
void aim_context_at_engine(const struct thread *thread, struct signal_context *context);
long emulate_sigreturn(struct system_call *call);

#endif
