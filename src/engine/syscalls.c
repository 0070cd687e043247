#include "engine/syscalls.h"

#include "engine/channel.h"
#include "engine/seals.h"
#include "engine/x86/switch.h"

#include <stdatomic.h>

enum { SYSCALL_LENGTH = 2 };

long pass_to_kernel(struct system_call *call)
{
    return interruptible_call(call->number, call->arguments);
}

static long apply_rule(struct system_call call)
{
    return call.rule ? call.rule->run(&call) : pass_to_kernel(&call);
}

static long make_call(struct system_call *call)
{
    struct thread *thread = call->thread;
    if (thread->interrupted)
        return CALL_NOT_STARTED;
    if (dispatches_to_guest(call))
        return (long)thread->registers[RAX];
    long result = apply_rule(*call);
    if (result == -EFAULT && break_seals(0, UINT64_MAX))
        result = apply_rule(*call);
    bool was_only_woken = thread->was_woken && !(thread->signals.pending & ~thread->signals.mask);
    return result == -EINTR && was_only_woken ? CALL_NOT_STARTED : result;
}

void run_system_call(struct thread *thread, uint32_t block_instructions)
{
    uint64_t *registers = thread->registers;
    struct system_call call = {
        .thread = thread,
        .number = (int)registers[RAX],
        .arguments = {registers[RDI], registers[RSI], registers[RDX], registers[R10], registers[R8],
                      registers[R9]},
        .block_instructions = block_instructions,
        .rule = rule_for((int)registers[RAX]),
    };
    registers[RCX] = thread->pc;
    registers[R11] = thread->flags;
    atomic_store_explicit(&ring_slot(thread)->in_system_call, true, memory_order_relaxed);
    long result = make_call(&call);
    atomic_store_explicit(&ring_slot(thread)->in_system_call, false, memory_order_relaxed);
    if (result == CALL_NOT_STARTED) {
        ring_write_cut(thread, block_instructions - 1);
        thread->pc -= SYSCALL_LENGTH;
    } else {
        registers[RAX] = (uint64_t)result;
        ring_slot(thread)->system_calls += !thread->ring.is_quiet;
    }
}
