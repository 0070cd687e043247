#include "engine/syscalls.h"

#include "engine/channel.h"
#include "engine/signals.h"
#include "engine/x86/switch.h"

#include <asm/prctl.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/ptrace.h>

enum { SYSCALL_LENGTH = 2, ARCH_ENABLE_SHADOW_STACK = 0x5001 };

long pass_to_kernel(struct system_call *call)
{
    return interruptible_call(call->number, call->arguments);
}

static long emulate_arch_prctl(struct system_call *call)
{
    uint64_t *base = &call->thread->guest_gs, value = call->arguments[1];
    switch ((int)call->arguments[0]) {
    case ARCH_SET_GS:
        if (value >> 47)
            return -EPERM;
        *base = value;
        return 0;
    case ARCH_GET_GS:
        return write_guest(value, base, sizeof *base) ? 0 : -EFAULT;
    case ARCH_ENABLE_SHADOW_STACK: /* Translated calls and returns would not keep it. */
        return -EOPNOTSUPP;
    default:
        return pass_to_kernel(call);
    }
}

/* pselect and io_pgetevents point at a pointer to their mask. */
static long call_with_wrapped_mask(struct system_call *call)
{
    uint64_t mask_address = 0;
    if (call->arguments[5])
        read_guest(&mask_address, call->arguments[5], sizeof mask_address);
    return call_with_mask(call, mask_address);
}

static long unless_following(struct system_call *call, int path_argument, bool follows_links)
{
    return follows_links ? call_with_path(call, path_argument) : pass_to_kernel(call);
}

static long call_on_paths(struct system_call *call)
{
    switch (call->number) {
    case SYS_readlink:
        return emulate_readlink(call, 0);
    case SYS_readlinkat:
        return emulate_readlink(call, 1);
    case SYS_stat:
    case SYS_access:
        return call_with_path(call, 0);
    case SYS_openat2:
    case SYS_faccessat:
        return call_with_path(call, 1);
    case SYS_open:
        return emulate_open(call, 0);
    case SYS_openat:
        return emulate_open(call, 1);
    case SYS_newfstatat:
    case SYS_faccessat2:
        return unless_following(call, 1, !(call->arguments[3] & AT_SYMLINK_NOFOLLOW));
    case SYS_statx:
        return unless_following(call, 1, !(call->arguments[2] & AT_SYMLINK_NOFOLLOW));
    default:
        return pass_to_kernel(call);
    }
}

static long call_on_signals(struct system_call *call)
{
    switch (call->number) {
    case SYS_rt_sigaction:
        return emulate_sigaction(call);
    case SYS_rt_sigprocmask:
        return emulate_sigprocmask(call);
    case SYS_rt_sigreturn:
        return emulate_sigreturn(call);
    case SYS_rt_sigpending:
        return emulate_sigpending(call);
    case SYS_rt_sigtimedwait:
        return emulate_sigtimedwait(call);
    case SYS_sigaltstack:
        return emulate_sigaltstack(call);
    case SYS_rt_sigsuspend:
        return call_with_mask(call, call->arguments[0]);
    case SYS_ppoll:
        return call_with_mask(call, call->arguments[3]);
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return call_with_mask(call, call->arguments[4]);
    case SYS_pselect6:
    case SYS_io_pgetevents:
        return call_with_wrapped_mask(call);
    default:
        return call_on_paths(call);
    }
}

static long make_call(struct system_call *call)
{
    switch (call->number) {
    case SYS_mmap:
        return emulate_mmap(call);
    case SYS_munmap:
        return emulate_munmap(call);
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        return emulate_mprotect(call);
    case SYS_mremap:
        return emulate_mremap(call);
    case SYS_madvise:
        return emulate_madvise(call);
    case SYS_shmat:
        return emulate_shmat(call);
    case SYS_shmdt:
        return emulate_shmdt(call);
    case SYS_getrlimit:
    case SYS_setrlimit:
    case SYS_prlimit64:
        return emulate_resource_limit(call);
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
        return emulate_clone(call);
    case SYS_exit:
    case SYS_exit_group:
        return emulate_exit(call);
    case SYS_execve:
    case SYS_execveat:
        return emulate_exec(call);
    case SYS_arch_prctl:
        return emulate_arch_prctl(call);
    case SYS_ptrace:
        call->thread->is_debugged |= call->arguments[0] == PTRACE_TRACEME;
        return pass_to_kernel(call);
    case SYS_rseq: /* The kernel could not recognise a critical section in the cache. */
        return -ENOSYS;
    default:
        return call_on_signals(call);
    }
}

void run_system_call(struct thread *thread, uint32_t block_instructions)
{
    uint64_t *registers = thread->registers;
    struct system_call call = {
        thread,
        (int)registers[RAX],
        {registers[RDI], registers[RSI], registers[RDX], registers[R10], registers[R8],
         registers[R9]},
        block_instructions,
    };
    registers[RCX] = thread->pc;
    registers[R11] = thread->flags;
    atomic_store_explicit(&ring_slot(thread)->in_system_call, true, memory_order_relaxed);
    long result = thread->interrupted ? CALL_NOT_STARTED : make_call(&call);
    atomic_store_explicit(&ring_slot(thread)->in_system_call, false, memory_order_relaxed);
    if (result == CALL_NOT_STARTED) {
        ring_write_cut(thread, block_instructions - 1);
        thread->pc -= SYSCALL_LENGTH;
    } else {
        registers[RAX] = (uint64_t)result;
        ring_slot(thread)->system_calls++;
    }
}
