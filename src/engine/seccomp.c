/* A seccomp filter applies to the engine's own calls too. The engine never weakens one: it runs the
 * filter on those calls first, and steps aside if they would not pass. */
#include "engine/cache.h"
#include "engine/native.h"
#include "engine/seals.h"
#include "engine/syscalls.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>

enum verdict { ALLOWS, REFUSES, INTERVENES };

struct own_call {
    uint16_t number;
    uint8_t protection; /* Its third argument, which filters often test. */
    uint8_t worst;      /* The worst verdict that the engine can live with. */
};

static const struct own_call calls_to_run[] = {
    {SYS_mprotect, PROT_NONE, ALLOWS},
    {SYS_mprotect, PROT_READ | PROT_WRITE, ALLOWS},
    {SYS_mmap, PROT_READ | PROT_WRITE, ALLOWS},
    {SYS_munmap, 0, ALLOWS},
    {SYS_mremap, 0, ALLOWS},
    {SYS_futex, 0, ALLOWS},
    {SYS_rt_sigreturn, 0, ALLOWS},
    {SYS_rt_sigprocmask, 0, ALLOWS},
    {SYS_rt_sigaction, 0, ALLOWS},
    {SYS_sigaltstack, 0, ALLOWS},
    {SYS_arch_prctl, 0, ALLOWS},
    {SYS_getpid, 0, REFUSES},
    {SYS_gettid, 0, REFUSES},
    {SYS_tkill, 0, REFUSES},
    {SYS_msync, 0, REFUSES},
    {SYS_madvise, 0, REFUSES},
    {SYS_newfstatat, 0, REFUSES},
    {SYS_fstat, 0, REFUSES},
    {SYS_readlinkat, 0, REFUSES},
    {SYS_pread64, 0, REFUSES},
};

/* To look at a program, start the next engine and give it a cache. */
static const struct own_call calls_to_start[] = {
    {SYS_mmap, PROT_READ | PROT_WRITE | PROT_EXEC, ALLOWS},
    {SYS_mmap, PROT_READ | PROT_EXEC, ALLOWS},
    {SYS_execve, 0, ALLOWS},
    {SYS_openat, 0, ALLOWS},
    {SYS_read, 0, ALLOWS},
    {SYS_pread64, 0, ALLOWS},
    {SYS_close, 0, ALLOWS},
    {SYS_newfstatat, 0, ALLOWS},
    {SYS_fstat, 0, ALLOWS},
    {SYS_shmat, 0, ALLOWS},
    {SYS_shmctl, 0, ALLOWS},
    {SYS_access, 0, REFUSES},
    {SYS_faccessat2, 0, REFUSES},
    {SYS_fgetxattr, 0, REFUSES},
    {SYS_fcntl, 0, REFUSES},
    {SYS_getuid, 0, REFUSES},
    {SYS_geteuid, 0, REFUSES},
    {SYS_getgid, 0, REFUSES},
    {SYS_getegid, 0, REFUSES},
    {SYS_getrusage, 0, REFUSES},
    {SYS_prctl, 0, REFUSES},
    {SYS_prlimit64, 0, REFUSES},
    {SYS_brk, 0, REFUSES},
    {SYS_personality, 0, REFUSES},
    {SYS_rseq, 0, REFUSES},
    {SYS_set_tid_address, 0, REFUSES},
    {SYS_set_robust_list, 0, REFUSES},
};

static const struct own_call calls_to_seal[] = {
    {SYS_mprotect, PROT_READ | PROT_EXEC, ALLOWS},
    {SYS_mprotect, PROT_READ | PROT_WRITE | PROT_EXEC, ALLOWS},
};

bool filter_forbids_engines;

struct machine {
    uint32_t a, x, memory[BPF_MEMWORDS];
};

static uint32_t calculate(uint16_t operation, uint32_t a, uint32_t b)
{
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return b ? a / b : 0;
    case BPF_OR:
        return a | b;
    case BPF_AND:
        return a & b;
    case BPF_XOR:
        return a ^ b;
    case BPF_LSH:
        return a << b % 32;
    case BPF_RSH:
        return a >> b % 32;
    default:
        return -a;
    }
}

/* How many instructions a jump skips. */
static uint32_t jump_distance(struct sock_filter jump, uint32_t a, uint32_t b)
{
    uint16_t test = BPF_OP(jump.code);
    bool holds = test == BPF_JEQ   ? a == b
                 : test == BPF_JGT ? a > b
                 : test == BPF_JGE ? a >= b
                                   : a & b;
    return test == BPF_JA ? jump.k : holds ? jump.jt : jump.jf;
}

/* Fails if the filter asks where a call comes from, since under the engine none comes from the
 * program. */
static bool load(struct sock_filter load, const struct machine *machine,
                 const struct seccomp_data *data, uint32_t *value)
{
    size_t pointer = offsetof(struct seccomp_data, instruction_pointer);
    uint16_t mode = BPF_MODE(load.code);
    if (mode == BPF_ABS) {
        copy_bytes(value, (const char *)data + (load.k & ~3u) % sizeof *data, sizeof *value);
        return load.k - pointer >= sizeof data->instruction_pointer;
    }
    *value = mode == BPF_MEM   ? machine->memory[load.k % BPF_MEMWORDS]
             : mode == BPF_LEN ? sizeof *data
                               : load.k;
    return true;
}

static enum verdict verdict_of(uint32_t result)
{
    uint32_t action = result & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ? ALLOWS
           : action == SECCOMP_RET_ERRNO                            ? REFUSES
                                                                    : INTERVENES;
}

/* A filter that is not well formed allows everything, since the kernel will refuse it. */
static enum verdict run_filter(struct sock_fprog filter, const struct seccomp_data *data)
{
    struct machine machine = {0};
    struct sock_filter next;
    for (size_t i = 0;
         i < filter.len && read_guest(&next, (uint64_t)(filter.filter + i), sizeof next); i++) {
        uint16_t class = BPF_CLASS(next.code);
        uint32_t operand = BPF_SRC(next.code) == BPF_X ? machine.x : next.k;
        if (class == BPF_RET)
            return verdict_of(BPF_RVAL(next.code) == BPF_A ? machine.a : next.k);
        if (class == BPF_LD || class == BPF_LDX) {
            if (!load(next, &machine, data, class == BPF_LD ? &machine.a : &machine.x))
                return INTERVENES;
        } else if (class == BPF_ST || class == BPF_STX) {
            machine.memory[next.k % BPF_MEMWORDS] = class == BPF_ST ? machine.a : machine.x;
        } else if (class == BPF_ALU) {
            machine.a = calculate(BPF_OP(next.code), machine.a, operand);
        } else if (class == BPF_JMP) {
            i += jump_distance(next, machine.a, operand);
        } else if (BPF_MISCOP(next.code) == BPF_TAX) {
            machine.x = machine.a;
        } else {
            machine.a = machine.x;
        }
    }
    return ALLOWS;
}

static bool passes(struct sock_fprog filter, const struct own_call *calls, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct seccomp_data data = {
            .nr = calls[i].number, .arch = AUDIT_ARCH_X86_64, .args[2] = calls[i].protection};
        if (run_filter(filter, &data) > calls[i].worst)
            return false;
    }
    return true;
}

long emulate_seccomp(struct system_call *call)
{
    const uint64_t *a = call->arguments;
    bool by_prctl = call->number == SYS_prctl;
    bool is_strict = by_prctl
                         ? a[1] == SECCOMP_MODE_STRICT
                         : (uint32_t)a[0] == SECCOMP_SET_MODE_STRICT && !(uint32_t)a[1] && !a[2];
    bool is_filter =
        by_prctl ? a[1] == SECCOMP_MODE_FILTER : (uint32_t)a[0] == SECCOMP_SET_MODE_FILTER;
    struct sock_fprog filter = {0};
    if (is_filter && !read_guest(&filter, a[2], sizeof filter))
        filter.len = 0;
    if (is_strict || !passes(filter, calls_to_run, COUNT_OF(calls_to_run)))
        return ask_to_go_native(call->thread,
                                "set a seccomp filter that forbids the engine's calls");
    if (!passes(filter, calls_to_seal, COUNT_OF(calls_to_seal)))
        forbid_seals();
    if (!passes(filter, calls_to_start, COUNT_OF(calls_to_start)))
        filter_forbids_engines = cache.may_not_grow = true;
    return pass_to_kernel(call);
}
