/* Every system call and prctl option that concerns the engine, from the kernel's lists up to call
 * 469 and option 78. All others go straight to the kernel. These came near:
 *
 *     signalfd, pause, restart_syscall   the real mask is the guest's, but for faults
 *     remap_file_pages                   reaches only code that is checked each time it runs
 *     modify_ldt, set_thread_area        matter only once a far jump or %gs selects a segment
 *     mlock, mbind, pkey_alloc           change no mapping's content or right to run
 *     unshare, setns, chroot, setuid     are judged at the next exec
 *     PR_SET_TSC, ARCH_SET_CPUID         fault in the cache as they would outside it
 *     PR_SET_NAME, PR_GET_AUXV           the engine's start has put the kernel's copies right
 *
 * These are not followed, and docs/recording.md says so: calls by `int 0x80`, io_uring's own
 * operations, process_madvise, mlockall, PR_SET_MM_EXE_FILE and perf_event_open's addresses. */
#include "engine/native.h"
#include "engine/regions.h"
#include "engine/seals.h"
#include "engine/signals.h"
#include "engine/syscalls.h"

#include <asm/prctl.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/userfaultfd.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

/* Newer than the oldest headers that bough is built with. */
enum {
    ARCH_ENABLE_SHADOW_STACK = 0x5001,
    SET_MDWE = 65,
    URING_REGISTERED_ARGUMENT = 1 << 6,
    CALL_FCHMODAT2 = 452,
    CALL_MSEAL = 462,
    CALL_SETXATTRAT,
    CALL_GETXATTRAT,
    CALL_LISTXATTRAT,
    CALL_REMOVEXATTRAT,
    CALL_OPEN_TREE_ATTR,
    CALL_FILE_GETATTR,
    CALL_FILE_SETATTR,
};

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
    case ARCH_MAP_VDSO_32:
    case ARCH_MAP_VDSO_64:
    case ARCH_MAP_VDSO_X32:
        return ask_to_go_native(call->thread, "asked for a new vDSO");
    default:
        return pass_to_kernel(call);
    }
}

static long emulate_prctl(struct system_call *call)
{
    switch ((int)call->arguments[0]) {
    case SET_MDWE: /* Sealed code could not be made writable again. */
        forbid_seals();
        return pass_to_kernel(call);
    case PR_SET_SECCOMP:
        return emulate_seccomp(call);
    case PR_SET_SYSCALL_USER_DISPATCH:
        return emulate_user_dispatch(call);
    default:
        return pass_to_kernel(call);
    }
}

static long emulate_ioctl(struct system_call *call)
{
    uint32_t request = (uint32_t)call->arguments[1];
    if (request == TIOCSPGRP || request == TIOCGPGRP || request == TIOCGSID)
        return emulate_terminal_group(call);
    if (request == UFFDIO_API)
        guest_serves_faults = true;
    return pass_to_kernel(call);
}

static long emulate_ptrace(struct system_call *call)
{
    uint64_t request = call->arguments[0];
    call->thread->is_debugged |= request == PTRACE_TRACEME;
    if (request == PTRACE_POKETEXT || request == PTRACE_POKEDATA)
        expect_code_changes((uint32_t)call->arguments[1]);
    return pass_to_kernel(call);
}

/* The kernel could not recognise a critical section in the cache. */
static long refuse_rseq(struct system_call *call)
{
    (void)call;
    return -ENOSYS;
}

/* Most calls fail at a seal, and are made again. These would stop short there, or lose data. */
static long fill_buffer(struct system_call *call)
{
    const uint64_t *buffer = &call->arguments[call->rule->argument];
    break_seals(buffer[0], buffer[0] + buffer[1]);
    return pass_to_kernel(call);
}

static long fill_any_buffers(struct system_call *call)
{
    break_seals(0, UINT64_MAX);
    return pass_to_kernel(call);
}

static long do_without_seals(struct system_call *call)
{
    forbid_seals();
    return pass_to_kernel(call);
}

static long wait_under_mask(struct system_call *call)
{
    return call_with_mask(call, call->arguments[call->rule->argument]);
}

/* The argument points at a structure that begins with the mask's address. */
static long wait_under_wrapped_mask(struct system_call *call)
{
    uint64_t wrapper = call->arguments[call->rule->argument], mask_address = 0;
    if (wrapper)
        read_guest(&mask_address, wrapper, sizeof mask_address);
    return call_with_mask(call, mask_address);
}

static long emulate_io_uring_enter(struct system_call *call)
{
    uint32_t flags = (uint32_t)call->arguments[3];
    if (!(flags & IORING_ENTER_GETEVENTS) || flags & URING_REGISTERED_ARGUMENT)
        return call_with_mask(call, 0);
    return flags & IORING_ENTER_EXT_ARG ? wait_under_wrapped_mask(call) : wait_under_mask(call);
}

/* clang-format off */
#define PATH(handler, index) {handler, .argument = (index)}
#define FOLDER_AND_PATH(handler) {handler, .argument = 1, .has_folder = true}
#define PATH_WITH_FLAGS(index) \
    {call_with_path, .argument = 1, .has_folder = true, .flags = (index), .follows_unless = AT_SYMLINK_NOFOLLOW}
#define PATH_IF_ASKED(index) \
    {call_with_path, .argument = 1, .has_folder = true, .flags = (index), .follows_if = AT_SYMLINK_FOLLOW}

static const struct call_rule rules[] = {
    /* These change the address space, and so what code there is. */
    [SYS_mmap] = {.run = emulate_mmap},
    [SYS_munmap] = {.run = emulate_munmap},
    [SYS_mprotect] = {.run = emulate_mprotect},
    [SYS_pkey_mprotect] = {.run = emulate_mprotect},
    [SYS_mremap] = {.run = emulate_mremap},
    [SYS_madvise] = {.run = emulate_madvise},
    [SYS_brk] = {.run = emulate_brk},
    [SYS_shmat] = {.run = emulate_shmat},
    [SYS_shmdt] = {.run = emulate_shmdt},
    [SYS_getrlimit] = {.run = emulate_resource_limit},
    [SYS_setrlimit] = {.run = emulate_resource_limit},
    [SYS_prlimit64] = {.run = emulate_resource_limit},

    /* These have the kernel write to memory that may be sealed. */
    [SYS_read] = {fill_buffer, .argument = 1},
    [SYS_pread64] = {fill_buffer, .argument = 1},
    [SYS_recvfrom] = {fill_buffer, .argument = 1},
    [SYS_getrandom] = {fill_buffer, .argument = 0},
    [SYS_readv] = {.run = fill_any_buffers},
    [SYS_preadv] = {.run = fill_any_buffers},
    [SYS_preadv2] = {.run = fill_any_buffers},
    [SYS_recvmsg] = {.run = fill_any_buffers},
    [SYS_recvmmsg] = {.run = fill_any_buffers},
    [SYS_process_vm_readv] = {.run = fill_any_buffers},
    [SYS_process_vm_writev] = {.run = fill_any_buffers},
    [SYS_io_setup] = {.run = do_without_seals},
    [CALL_MSEAL] = {.run = do_without_seals}, /* It would keep them from being broken. */

    /* These change how code runs. */
    [SYS_arch_prctl] = {.run = emulate_arch_prctl},
    [SYS_prctl] = {.run = emulate_prctl},
    [SYS_seccomp] = {.run = emulate_seccomp},
    [SYS_personality] = {.run = emulate_personality},
    [SYS_ptrace] = {.run = emulate_ptrace},
    [SYS_ioctl] = {.run = emulate_ioctl},
    [SYS_rseq] = {.run = refuse_rseq},

    /* These begin and end threads and programs. */
    [SYS_clone] = {.run = emulate_clone},
    [SYS_clone3] = {.run = emulate_clone},
    [SYS_fork] = {.run = emulate_clone},
    [SYS_vfork] = {.run = emulate_clone},
    [SYS_exit] = {.run = emulate_exit},
    [SYS_exit_group] = {.run = emulate_exit},
    [SYS_execve] = {.run = emulate_exec},
    [SYS_execveat] = {.run = emulate_exec},

    /* These carry a signal mask, or other signal state. */
    [SYS_rt_sigaction] = {.run = emulate_sigaction},
    [SYS_rt_sigprocmask] = {.run = emulate_sigprocmask},
    [SYS_rt_sigreturn] = {.run = emulate_sigreturn},
    [SYS_rt_sigpending] = {.run = emulate_sigpending},
    [SYS_rt_sigtimedwait] = {.run = emulate_sigtimedwait},
    [SYS_sigaltstack] = {.run = emulate_sigaltstack},
    [SYS_rt_sigsuspend] = {wait_under_mask, .argument = 0},
    [SYS_ppoll] = {wait_under_mask, .argument = 3},
    [SYS_epoll_pwait] = {wait_under_mask, .argument = 4},
    [SYS_epoll_pwait2] = {wait_under_mask, .argument = 4},
    [SYS_pselect6] = {wait_under_wrapped_mask, .argument = 5},
    [SYS_io_pgetevents] = {wait_under_wrapped_mask, .argument = 5},
    [SYS_io_uring_enter] = {emulate_io_uring_enter, .argument = 4},

    /* These name a process group. */
    [SYS_getpgrp] = {.run = emulate_get_group},
    [SYS_getpgid] = {.run = emulate_get_group},
    [SYS_getsid] = {.run = emulate_get_group},
    [SYS_setpgid] = {.run = emulate_setpgid},
    [SYS_setsid] = {.run = emulate_setsid},
    [SYS_kill] = {.run = emulate_kill},
    [SYS_wait4] = {.run = emulate_wait4},
    [SYS_waitid] = {.run = emulate_call_on_id},
    [SYS_getpriority] = {.run = emulate_call_on_id},
    [SYS_setpriority] = {.run = emulate_call_on_id},
    [SYS_fcntl] = {.run = emulate_fcntl},

    /* These read or follow a link, which may be /proc/PID/exe. */
    [SYS_readlink] = PATH(emulate_readlink, 0),
    [SYS_readlinkat] = FOLDER_AND_PATH(emulate_readlink),
    [SYS_open] = PATH(emulate_open, 0),
    [SYS_creat] = PATH(emulate_open, 0),
    [SYS_truncate] = PATH(emulate_open, 0),
    [SYS_openat] = FOLDER_AND_PATH(emulate_open),
    [SYS_openat2] = FOLDER_AND_PATH(emulate_open),
    [SYS_stat] = PATH(call_with_path, 0),
    [SYS_statfs] = PATH(call_with_path, 0),
    [SYS_access] = PATH(call_with_path, 0),
    [SYS_chmod] = PATH(call_with_path, 0),
    [SYS_chown] = PATH(call_with_path, 0),
    [SYS_utime] = PATH(call_with_path, 0),
    [SYS_utimes] = PATH(call_with_path, 0),
    [SYS_getxattr] = PATH(call_with_path, 0),
    [SYS_setxattr] = PATH(call_with_path, 0),
    [SYS_listxattr] = PATH(call_with_path, 0),
    [SYS_removexattr] = PATH(call_with_path, 0),
    [SYS_mount] = PATH(call_with_path, 0),
    [SYS_inotify_add_watch] = {call_with_path, .argument = 1, .flags = 2, .follows_unless = IN_DONT_FOLLOW},
    [SYS_faccessat] = FOLDER_AND_PATH(call_with_path),
    [SYS_fchmodat] = FOLDER_AND_PATH(call_with_path),
    [SYS_futimesat] = FOLDER_AND_PATH(call_with_path),
    [SYS_statx] = PATH_WITH_FLAGS(2),
    [SYS_open_tree] = PATH_WITH_FLAGS(2),
    [CALL_OPEN_TREE_ATTR] = PATH_WITH_FLAGS(2),
    [CALL_GETXATTRAT] = PATH_WITH_FLAGS(2),
    [CALL_SETXATTRAT] = PATH_WITH_FLAGS(2),
    [CALL_LISTXATTRAT] = PATH_WITH_FLAGS(2),
    [CALL_REMOVEXATTRAT] = PATH_WITH_FLAGS(2),
    [SYS_newfstatat] = PATH_WITH_FLAGS(3),
    [SYS_faccessat2] = PATH_WITH_FLAGS(3),
    [SYS_utimensat] = PATH_WITH_FLAGS(3),
    [CALL_FCHMODAT2] = PATH_WITH_FLAGS(3),
    [SYS_fchownat] = PATH_WITH_FLAGS(4),
    [CALL_FILE_GETATTR] = PATH_WITH_FLAGS(4),
    [CALL_FILE_SETATTR] = PATH_WITH_FLAGS(4),
    [SYS_linkat] = PATH_IF_ASKED(4),
    [SYS_name_to_handle_at] = PATH_IF_ASKED(4),
};
/* clang-format on */

const struct call_rule *rule_for(long number)
{
    return (size_t)number < COUNT_OF(rules) && rules[number].run ? &rules[number] : NULL;
}
