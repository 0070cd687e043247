#include "engine/signals.h"

#include "engine/channel.h"
#include "engine/native.h"
#include "engine/seals.h"
#include "engine/steering.h"
#include "engine/syscalls.h"
#include "engine/x86/switch.h"

enum { RED_ZONE = 128, VECTOR_ALIGNMENT = 64, LEGACY_VECTOR_SIZE = 512, VECTOR_SIZE_NOTE = 464 };
#define USER_SEGMENTS (USER_CODE_SEGMENT | (greg_t)USER_DATA_SEGMENT << 48)

struct signal_frame {
    uint64_t return_address;
    struct signal_context context;
    siginfo_t info;
};

static const uint8_t context_index[REGISTER_COUNT] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

void registers_from_context(struct thread *thread, const struct signal_context *context)
{
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        thread->registers[i] = (uint64_t)context->machine.gregs[context_index[i]];
    thread->flags = (uint64_t)context->machine.gregs[REG_EFL];
}

static size_t vector_state_size(const void *state)
{
    const uint32_t *note = (const uint32_t *)((const char *)state + VECTOR_SIZE_NOTE);
    return note[0] == FP_XSTATE_MAGIC1 ? note[1] : LEGACY_VECTOR_SIZE;
}

/* Returns the frame's address, or 0 if it would overflow the alternate stack. */
static uint64_t place_frame(const struct thread *thread, const struct signal_action *action,
                            size_t vector_size, uint64_t *vectors)
{
    uint64_t top = thread->registers[RSP] - RED_ZONE;
    stack_t alternate = signals_describe_stack(thread, thread->registers[RSP]);
    bool on_alternate = alternate.ss_flags & SS_ONSTACK;
    if (action->flags & SA_ONSTACK && !(alternate.ss_flags & (SS_ONSTACK | SS_DISABLE))) {
        top = (uint64_t)alternate.ss_sp + alternate.ss_size;
        on_alternate = true;
    }
    *vectors = (top - vector_size) & -(uint64_t)VECTOR_ALIGNMENT;
    uint64_t frame = ((*vectors - sizeof(struct signal_frame)) & -(uint64_t)16) - sizeof(uint64_t);
    return on_alternate && frame <= (uint64_t)alternate.ss_sp ? 0 : frame;
}

static bool write_frame(struct thread *thread, const struct signal_action *action,
                        const siginfo_t *info, const struct signal_context *real, uint64_t *address)
{
    const struct thread_signals *signals = &thread->signals;
    size_t vector_size = vector_state_size(real->machine.fpregs);
    uint64_t vectors;
    *address = place_frame(thread, action, vector_size, &vectors);
    if (*address)
        break_seals(*address, vectors + vector_size);
    struct signal_frame frame = {action->restorer, *real, *info};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        frame.context.machine.gregs[context_index[i]] = (greg_t)thread->registers[i];
    frame.context.machine.gregs[REG_RIP] = (greg_t)thread->pc;
    frame.context.machine.fpregs = (fpregset_t)vectors;
    if (info->si_signo == SIGSYS && info->si_code > 0)
        frame.info.si_call_addr = (void *)thread->pc;
    frame.context.stack = signals->alternate_stack;
    frame.context.mask = signals->mask_is_temporary ? signals->lasting_mask : signals->mask;
    frame.context.machine.gregs[REG_OLDMASK] = (greg_t)frame.context.mask;
    return *address && action->flags & ACTION_HAS_RESTORER &&
           copy_despite_keys((void *)vectors, real->machine.fpregs, vector_size) &&
           copy_despite_keys((void *)*address, &frame, sizeof frame);
}

bool enter_handler(struct thread *thread, struct signal_action action, const siginfo_t *info,
                   struct signal_context *real)
{
    struct thread_signals *signals = &thread->signals;
    int number = info->si_signo;
    uint64_t frame;
    if (!write_frame(thread, &action, info, real, &frame))
        return false;
    if (!steering_enter_handler(thread, frame) && !thread->ring.is_quiet)
        ring_write_escape(thread, ESCAPE_SIGNAL, (struct escape){.first = (uint32_t)number});

    thread->pc = action.handler;
    thread->variant = VARIANT_INDIRECT;
    thread->registers[RSP] = frame;
    thread->registers[RDI] = (uint64_t)number;
    thread->registers[RSI] = frame + offsetof(struct signal_frame, info);
    thread->registers[RDX] = frame + offsetof(struct signal_frame, context);
    thread->registers[RAX] = 0;
    thread->flags &= ~(uint64_t)(FLAG_TRAP | FLAG_DIRECTION | FLAG_RESUME);
    /* Without a saved state the kernel resets the vector registers, as a handler expects. */
    real->machine.fpregs = NULL;

    signals->mask |= action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
    signals->mask_is_temporary = false;
    if (signals->alternate_stack.ss_flags & STACK_AUTODISARM)
        signals->alternate_stack = (stack_t){.ss_flags = SS_DISABLE};
    return true;
}

void aim_context_at_engine(const struct thread *thread, struct signal_context *context)
{
    context->machine.gregs[REG_RIP] = (greg_t)resume_guest;
    context->machine.gregs[REG_RSP] = (greg_t)thread->stack_top;
    context->machine.gregs[REG_EFL] = INITIAL_FLAGS;
    context->machine.gregs[REG_CSGSFS] = USER_SEGMENTS;
    context->stack = thread_signal_stack(thread);
    context->mask = signals_real_mask(thread);
}

/* Trusts only the frame: handlers edit theirs, abandon them, and return out of order. */
long emulate_sigreturn(struct system_call *call)
{
    struct thread *thread = call->thread;
    struct signal_context context;
    if (!read_guest(&context, thread->registers[RSP], sizeof context))
        signals_kill(SIGSEGV, NULL);
    if ((uint16_t)(context.machine.gregs[REG_CSGSFS] | 3) != USER_CODE_SEGMENT)
        return ask_to_go_native(thread, "returned from a signal into code that is not 64-bit");
    if (signals_set_real_mask(UINT64_MAX) == CALL_NOT_STARTED)
        return CALL_NOT_STARTED;
    ring_write_cut(thread, call->block_instructions);
    thread->steering.arrival = ARRIVES_FROM_HANDLER;
    if (!thread->ring.is_quiet)
        ring_write_escape(thread, ESCAPE_SIGNAL_RETURN, (struct escape){0});
    ring_slot(thread)->in_system_call = false;

    uint64_t flags = thread->flags;
    registers_from_context(thread, &context);
    thread->flags = (flags & ~(uint64_t)EDITABLE_FLAGS) | (thread->flags & EDITABLE_FLAGS);
    thread->pc = (uint64_t)context.machine.gregs[REG_RIP];
    thread->signals.mask = context.mask & ~UNBLOCKABLE_SIGNALS;
    signals_set_stack(thread, context.stack);
    /* The kernel checks and loads the vector state, and sets the mask. */
    aim_context_at_engine(thread, &context);
    load_context(&context);
}
