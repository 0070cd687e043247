#include "engine/signals.h"

#include "engine/channel.h"
#include "engine/native.h"
#include "engine/syscalls.h"
#include "engine/x86/switch.h"

#include <linux/sched.h>

#define KNOWN_ACTION_FLAGS                                                                         \
    (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER |             \
     SA_RESETHAND | ACTION_HAS_RESTORER | 0x800 /* SA_EXPOSE_TAGBITS */)

enum { MASK_SIZE = sizeof(uint64_t), SMALLEST_ALTERNATE_STACK = 2048 };

/* For the process that owns the address space: its first thread may end before the others. */
static struct signal_action shared_actions[SIGNAL_LIMIT];
/* Not the engine's lock, whose holder may be waiting for the thread that handles a signal. */
static struct lock actions_lock;

static void set_real_action(int number, struct signal_action action)
{
    sys(SYS_rt_sigaction, number, &action, NULL, MASK_SIZE);
}

static void set_action(struct thread *thread, int number, struct signal_action action)
{
    thread->signals.actions[number] = action;
    bool handled = action.handler > HANDLER_IGNORE;
    if (!handled && !(FAULT_SIGNALS & SIGNAL_BIT(number))) {
        set_real_action(number, action);
        return;
    }
    uint64_t flags = SA_SIGINFO | SA_ONSTACK | ACTION_HAS_RESTORER;
    flags |= handled ? action.flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT) : SA_RESTART;
    /* The handler writes to the guest's stack, and must survive a fault there. */
    flags |= MEMORY_SIGNALS & SIGNAL_BIT(number) ? SA_NODEFER : 0;
    set_real_action(number, (struct signal_action){(uint64_t)signal_entry, flags,
                                                   (uint64_t)return_from_handler, ~MEMORY_SIGNALS});
}

struct signal_action signals_take_action(struct thread *thread, int number)
{
    lock_take(&actions_lock);
    struct signal_action action = thread->signals.actions[number], reset = action;
    reset.handler = HANDLER_DEFAULT;
    if (action.handler > HANDLER_IGNORE && action.flags & SA_RESETHAND)
        set_action(thread, number, reset);
    lock_release(&actions_lock);
    return action;
}

void signals_init(struct thread *thread, uint64_t ignored)
{
    struct thread_signals *signals = &thread->signals;
    signals->actions = shared_actions;
    sys(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &signals->mask, MASK_SIZE);
    for (int number = 1; number < SIGNAL_LIMIT; number++) {
        struct signal_action action = {0};
        sys(SYS_rt_sigaction, number, NULL, &action, MASK_SIZE);
        if (ignored & SIGNAL_BIT(number))
            action.handler = HANDLER_IGNORE;
        signals->actions[number] = action;
        if (FAULT_SIGNALS & SIGNAL_BIT(number))
            set_action(thread, number, action);
    }
    signals_apply_mask(thread);
}

void signals_inherit(struct thread *child, const struct thread *parent, uint64_t clone_flags)
{
    child->signals.mask = parent->signals.mask;
    child->signals.actions =
        clone_flags & CLONE_SIGHAND ? parent->signals.actions : child->own_actions;
    lock_take(&actions_lock);
    if (!(clone_flags & CLONE_SIGHAND))
        copy_bytes(child->own_actions, parent->signals.actions, sizeof child->own_actions);
    lock_release(&actions_lock);
    if ((clone_flags & (CLONE_VM | CLONE_VFORK)) != CLONE_VM)
        child->signals.alternate_stack = parent->signals.alternate_stack;
}

void signals_share_actions(struct thread *thread)
{
    actions_lock = (struct lock){0};
    copy_bytes(shared_actions, thread->signals.actions, sizeof shared_actions);
    thread->signals.actions = shared_actions;
}

void signals_reset_handlers(struct thread *thread)
{
    for (int number = 1; number < SIGNAL_LIMIT; number++)
        if (thread->signals.actions[number].handler > HANDLER_IGNORE)
            set_action(thread, number, (struct signal_action){0});
}

uint64_t signals_ignored(const struct thread *thread)
{
    uint64_t ignored = 0;
    for (int number = 1; number < SIGNAL_LIMIT; number++)
        if (thread->signals.actions[number].handler == HANDLER_IGNORE)
            ignored |= SIGNAL_BIT(number);
    return ignored;
}

void signals_expose_ignored(struct thread *thread, bool exposed)
{
    uint64_t ignored = signals_ignored(thread) & FAULT_SIGNALS;
    for (int number = 1; number < SIGNAL_LIMIT; number++) {
        if (ignored & SIGNAL_BIT(number) && exposed)
            set_real_action(number, thread->signals.actions[number]);
        else if (ignored & SIGNAL_BIT(number))
            set_action(thread, number, thread->signals.actions[number]);
    }
}

/* A signal that waits here stays blocked, so that a second one queues behind it in the kernel. */
static uint64_t real_mask_for(const struct thread *thread, uint64_t mask)
{
    return (mask | thread->signals.pending) & ~MEMORY_SIGNALS;
}

uint64_t signals_real_mask(const struct thread *thread)
{
    return real_mask_for(thread, thread->signals.mask);
}

long signals_set_real_mask(uint64_t mask)
{
    return interruptible_call(SYS_rt_sigprocmask,
                              (uint64_t[6]){SIG_SETMASK, (uint64_t)&mask, 0, MASK_SIZE});
}

long signals_apply_mask(const struct thread *thread)
{
    return signals_set_real_mask(signals_real_mask(thread));
}

void signals_recheck(struct thread *thread)
{
    if (thread->signals.pending & ~thread->signals.mask)
        thread->interrupted = true;
    if (thread->interrupted)
        ring_arm(thread);
}

void signals_force(struct thread *thread, const siginfo_t *info)
{
    struct thread_signals *signals = &thread->signals;
    int number = info->si_signo;
    if (signals->mask & SIGNAL_BIT(number) || signals->actions[number].handler <= HANDLER_IGNORE)
        signals_kill(number, info);
    signals->pending_info[number] = *info;
    signals->pending |= SIGNAL_BIT(number);
}

/* A thread that is already native may have set actions of its own. */
static void hand_back_action(const struct thread *thread, int number)
{
    struct signal_action real = {0};
    sys(SYS_rt_sigaction, number, NULL, &real, MASK_SIZE);
    if (real.handler != (uint64_t)signal_entry)
        return;
    if (number == SIGSEGV) /* This discards any wake-up that is still on its way. */
        set_real_action(number, (struct signal_action){.handler = HANDLER_IGNORE});
    set_real_action(number, thread->signals.actions[number]);
}

uint64_t signals_hand_back(struct thread *thread)
{
    struct thread_signals *signals = &thread->signals;
    lock_take(&actions_lock);
    for (int number = 1; number < SIGNAL_LIMIT; number++)
        hand_back_action(thread, number);
    lock_release(&actions_lock);
    sys(SYS_sigaltstack, &signals->alternate_stack, NULL);
    for (int number = 1; number < SIGNAL_LIMIT; number++)
        if (signals->pending & SIGNAL_BIT(number))
            sys(SYS_rt_tgsigqueueinfo, sys(SYS_getpid), thread->tid, number,
                &signals->pending_info[number]);
    return signals->mask_is_temporary ? signals->lasting_mask : signals->mask;
}

void signals_kill(int number, const siginfo_t *info)
{
    uint64_t bit = SIGNAL_BIT(number);
    long pid = sys(SYS_getpid), tid = sys(SYS_gettid);
    set_real_action(number, (struct signal_action){0});
    sys(SYS_rt_sigprocmask, SIG_UNBLOCK, &bit, NULL, MASK_SIZE);
    if (info)
        sys(SYS_rt_tgsigqueueinfo, pid, tid, number, info);
    sys(SYS_tgkill, pid, tid, number);
    /* The first process of a namespace is immune to signals that are sent, but not to a fault. */
    set_real_action(SIGILL, (struct signal_action){0});
    __builtin_trap();
}

long emulate_sigaction(struct system_call *call)
{
    int number = (int)call->arguments[0];
    uint64_t new_address = call->arguments[1], old_address = call->arguments[2];
    struct signal_action action;
    if (call->arguments[3] != MASK_SIZE)
        return -EINVAL;
    if (new_address && !read_guest(&action, new_address, sizeof action))
        return -EFAULT;
    if (number < 1 || number >= SIGNAL_LIMIT ||
        (new_address && UNBLOCKABLE_SIGNALS & SIGNAL_BIT(number)))
        return -EINVAL;
    engine_lock(); /* So that no fork sees half of the change. */
    lock_take(&actions_lock);
    struct signal_action old = call->thread->signals.actions[number];
    if (new_address) {
        action.flags &= KNOWN_ACTION_FLAGS;
        action.mask &= ~UNBLOCKABLE_SIGNALS;
        set_action(call->thread, number, action);
        if (action.handler == HANDLER_IGNORE)
            call->thread->signals.pending &= ~SIGNAL_BIT(number);
    }
    lock_release(&actions_lock);
    engine_unlock();
    return old_address && !write_guest(old_address, &old, sizeof old) ? -EFAULT : 0;
}

long emulate_sigprocmask(struct system_call *call)
{
    struct thread_signals *signals = &call->thread->signals;
    int how = (int)call->arguments[0];
    uint64_t new_address = call->arguments[1], old_address = call->arguments[2];
    uint64_t old = signals->mask, set;
    if (call->arguments[3] != MASK_SIZE)
        return -EINVAL;
    if (new_address) {
        if (!read_guest(&set, new_address, sizeof set))
            return -EFAULT;
        if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
            return -EINVAL;
        uint64_t mask = how == SIG_BLOCK ? old | set : how == SIG_UNBLOCK ? old & ~set : set;
        if (signals_set_real_mask(real_mask_for(call->thread, mask)) == CALL_NOT_STARTED)
            return CALL_NOT_STARTED;
        signals->mask = mask & ~UNBLOCKABLE_SIGNALS;
    }
    return old_address && !write_guest(old_address, &old, sizeof old) ? -EFAULT : 0;
}

long emulate_sigpending(struct system_call *call)
{
    const struct thread_signals *signals = &call->thread->signals;
    uint64_t pending = 0;
    if (call->arguments[1] > MASK_SIZE)
        return -EINVAL;
    sys(SYS_rt_sigpending, &pending, MASK_SIZE);
    pending = (pending | signals->pending) & signals->mask;
    return write_guest(call->arguments[0], &pending, call->arguments[1]) ? 0 : -EFAULT;
}

long emulate_sigtimedwait(struct system_call *call)
{
    struct thread_signals *signals = &call->thread->signals;
    uint64_t held = signals->pending & signals->mask, wanted = 0;
    if (!held || !read_guest(&wanted, call->arguments[0], sizeof wanted) || !(held & wanted)) {
        long result = pass_to_kernel(call);
        return is_wake_up(call->thread, (int)result, SI_TKILL) ? CALL_NOT_STARTED : result;
    }
    int number = __builtin_ctzll(held & wanted) + 1;
    signals->pending &= ~SIGNAL_BIT(number);
    uint64_t info = call->arguments[1];
    return info && !write_guest(info, &signals->pending_info[number], sizeof(siginfo_t)) ? -EFAULT
                                                                                         : number;
}

long call_with_mask(struct system_call *call, uint64_t mask_address)
{
    struct thread_signals *signals = &call->thread->signals;
    uint64_t mask = signals->mask, held = signals->pending;
    bool is_known = mask_address && read_guest(&mask, mask_address, sizeof mask);
    /* The kernel cannot see the signals that are held here. */
    bool releases_held = is_known && held & signals->mask & ~mask;
    long result = releases_held ? -EINTR : pass_to_kernel(call);
    /* io_uring_enter can be interrupted and still return a count. */
    uint64_t let_in = signals->pending & ~held & signals->mask & ~MEMORY_SIGNALS;
    mask = is_known ? mask : signals->mask & ~let_in;
    if (let_in || (is_known && result == -EINTR && signals->pending & ~mask)) {
        signals->lasting_mask = signals->mask;
        signals->mask = mask & ~UNBLOCKABLE_SIGNALS;
        signals->mask_is_temporary = true;
    }
    return result;
}

stack_t signals_describe_stack(const struct thread *thread, uint64_t stack_pointer)
{
    stack_t stack = thread->signals.alternate_stack;
    if (!(stack.ss_flags & STACK_AUTODISARM) &&
        stack_pointer - 1 - (uint64_t)stack.ss_sp < stack.ss_size)
        stack.ss_flags |= SS_ONSTACK;
    return stack;
}

long signals_set_stack(struct thread *thread, stack_t stack)
{
    unsigned mode = (unsigned)stack.ss_flags & ~STACK_AUTODISARM;
    if (signals_describe_stack(thread, thread->registers[RSP]).ss_flags & SS_ONSTACK)
        return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE)
        return -EINVAL;
    if (mode == SS_DISABLE)
        stack = (stack_t){.ss_flags = stack.ss_flags};
    else if (stack.ss_size < SMALLEST_ALTERNATE_STACK)
        return -ENOMEM;
    stack.ss_flags &= ~SS_ONSTACK;
    thread->signals.alternate_stack = stack;
    return 0;
}

long emulate_sigaltstack(struct system_call *call)
{
    uint64_t new_address = call->arguments[0], old_address = call->arguments[1];
    stack_t old = signals_describe_stack(call->thread, call->thread->registers[RSP]), stack;
    if (new_address && !read_guest(&stack, new_address, sizeof stack))
        return -EFAULT;
    long result = new_address ? signals_set_stack(call->thread, stack) : 0;
    return result == 0 && old_address && !write_guest(old_address, &old, sizeof old) ? -EFAULT
                                                                                     : result;
}
