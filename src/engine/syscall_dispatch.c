/* Syscall user dispatch, by which Wine and its like catch the calls made from some of their code.
 * The kernel would judge by the engine's address, so the engine judges instead. */
#include "engine/signals.h"
#include "engine/syscalls.h"

#include <linux/audit.h>
#include <sys/prctl.h>

enum { DISPATCH_INSIDE_RANGE = 2, CODE_USER_DISPATCH = 2 };

long emulate_user_dispatch(struct system_call *call)
{
    const uint64_t *a = call->arguments;
    /* The kernel still checks the request, with a selector that lets everything pass. */
    static const char allows = SYSCALL_DISPATCH_FILTER_ALLOW;
    long result = sys(SYS_prctl, a[0], a[1], a[2], a[3], a[1] ? (uint64_t)&allows : a[4]);
    if (result != 0)
        return result;
    sys(SYS_prctl, a[0], PR_SYS_DISPATCH_OFF);
    call->thread->dispatch =
        (struct user_dispatch){.mode = a[1], .start = a[2], .size = a[3], .selector = a[4]};
    return 0;
}

bool dispatches_to_guest(const struct system_call *call)
{
    struct thread *thread = call->thread;
    const struct user_dispatch *dispatch = &thread->dispatch;
    bool is_inside = thread->pc - dispatch->start < dispatch->size;
    char state = SYSCALL_DISPATCH_FILTER_BLOCK;
    if (dispatch->mode == PR_SYS_DISPATCH_OFF ||
        is_inside != (dispatch->mode == DISPATCH_INSIDE_RANGE))
        return false;
    if (dispatch->selector && !read_guest(&state, dispatch->selector, sizeof state))
        signals_kill(SIGSEGV, NULL);
    if (state == SYSCALL_DISPATCH_FILTER_ALLOW)
        return false;
    if (state != SYSCALL_DISPATCH_FILTER_BLOCK)
        signals_kill(SIGSYS, NULL);
    siginfo_t info = {.si_signo = SIGSYS, .si_code = CODE_USER_DISPATCH};
    info.si_syscall = (int)call->number;
    info.si_arch = AUDIT_ARCH_X86_64;
    signals_force(thread, &info);
    return true;
}
