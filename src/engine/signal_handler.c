/* The one real handler. It runs on the thread's own signal stack, with %fs and %gs as it finds
 * them. */
#include "engine/signals.h"

#include "engine/cache.h"
#include "engine/channel.h"
#include "engine/forming.h"
#include "engine/native.h"
#include "engine/recovery.h"
#include "engine/seals.h"
#include "engine/steering.h"
#include "engine/x86/accesses.h"
#include "engine/x86/emit.h"
#include "engine/x86/superblock.h"
#include "engine/x86/switch.h"

enum { TRAP_PAGE_FAULT = 14, FAULT_USER_FETCH = 0x14, FAULT_PRESENT = 1, FAULT_WRITE = 2 };

static void defer(struct thread *thread, const siginfo_t *info, struct signal_context *context)
{
    greg_t *pc = &context->machine.gregs[REG_RIP];
    if (!is_wake_up(thread, info->si_signo, info->si_code)) {
        thread->signals.pending_info[info->si_signo] = *info;
        thread->signals.pending |= SIGNAL_BIT(info->si_signo);
    }
    thread->interrupted = true;
    ring_arm(thread);
    /* Others stay in the kernel meanwhile. A blocked fault would kill, so those are let in. */
    context->mask = (context->mask | ~(FAULT_SIGNALS | SIGNAL_BIT(SIGSYS))) & ~MEMORY_SIGNALS;
    if (*pc >= (greg_t)interruptible_start && *pc <= (greg_t)interruptible_syscall)
        *pc = (greg_t)interruptible_abandon;
}

/* Before anything that may take the engine's lock, so that a flush does not wait for the thread
 * while it waits for that. Its block may be gone afterwards. */
static void leave_block(struct thread *thread)
{
    thread->in_cache = false;
}

/* As the kernel does, a fault that cannot be handled kills, and a frame that cannot be written
 * becomes a SIGSEGV. */
static void deliver(struct thread *thread, struct signal_action action, const siginfo_t *info,
                    struct signal_context *context)
{
    int number = info->si_signo;
    leave_block(thread);
    if (action.handler <= HANDLER_IGNORE || thread->signals.mask & SIGNAL_BIT(number))
        signals_kill(number, info);
    if (enter_handler(thread, action, info, context))
        return;
    if (number == SIGSEGV)
        signals_kill(SIGSEGV, info);
    deliver(thread, signals_take_action(thread, SIGSEGV),
            &(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL}, context);
}

static void force(struct thread *thread, const siginfo_t *info, struct signal_context *context)
{
    deliver(thread, signals_take_action(thread, info->si_signo), info, context);
}

/* Takes the first waiting signal that needs a handler or kills. Returns 0 if there is none. */
static int take_deliverable(struct thread *thread, struct signal_action *action)
{
    struct thread_signals *signals = &thread->signals;
    for (uint64_t ready; (ready = signals->pending & ~signals->mask);) {
        int number = __builtin_ctzll(ready) + 1;
        signals->pending &= ~SIGNAL_BIT(number);
        *action = signals_take_action(thread, number);
        uint64_t handler = action->handler;
        if (handler > HANDLER_IGNORE ||
            (handler == HANDLER_DEFAULT && FAULT_SIGNALS & SIGNAL_BIT(number)))
            return number;
        if (handler == HANDLER_DEFAULT) /* It lost its handler while it waited. */
            sys(SYS_tkill, thread->tid, number);
    }
    return 0;
}

/* Has the guest stand where it was about to record. A block is then yet to begin; a superblock is
 * cut. */
static void stop_at_record(struct thread *thread, const struct block *block, size_t offset,
                           const struct signal_context *context)
{
    uint64_t saved_rcx = thread->registers[RCX];
    recover_registers(thread, context, (struct recovery){0}, false);
    thread->pc = block->pc;
    thread->variant = block->variant;
    if (block->member_count == 0)
        return;
    size_t completed = block->instructions - 1u;
    if (offset != block->record) {
        completed = side_exit_instruction(cache.code + block->start + offset);
        if (cache.recoveries[block->first_recovery + completed].is_guard)
            thread->registers[RCX] = saved_rcx;
    }
    cut_block(thread, block, completed, false);
}

static void on_record_fault(struct thread *thread, const struct block *block, size_t offset,
                            struct signal_context *context)
{
    thread->cursor = (uint8_t *)context->machine.gregs[REG_R11];
    if (ring_is_full(thread))
        form_superblocks(thread);
    ring_mend(thread);
    context->machine.gregs[REG_R11] = (greg_t)thread->cursor;
    /* Where the end of a segment finds a thread is a sample of where it spends its time. */
    if (block->checks_source)
        thread->hot_checked_pc = block->pc;
    if (!thread->hot_checked_pc && !thread->interrupted && !cache.evacuates &&
        !steering_is_unsettled(thread))
        return;

    thread->interrupted = false;
    context->machine.gregs[REG_EFL] &= ~(greg_t)FLAG_RESUME;
    stop_at_record(thread, block, offset, context);
    struct signal_action action;
    int number = take_deliverable(thread, &action);
    if (number) {
        /* The id completes the block before; this one is cut before it does anything. */
        if (block->member_count == 0) {
            ring_write_id(thread, block->id);
            ring_write_cut(thread, 0);
        }
        deliver(thread, action, &thread->signals.pending_info[number], context);
    } else if (thread->signals.mask_is_temporary) {
        thread->signals.mask = thread->signals.lasting_mask;
        thread->signals.mask_is_temporary = false;
    }
    aim_context_at_engine(thread, context);
}

/* The source has gone, which counts as a change; or the guest has turned on alignment checking. */
static void on_source_fault(const struct block *block, greg_t *registers)
{
    struct source_read read = parse_source_read((const uint8_t *)registers[REG_RIP]);
    uint32_t actual = 0;
    bool equal = read_code(&actual, block->pc + read.offset, read.size) && actual == read.expected;
    registers[REG_EFL] = (registers[REG_EFL] & ~(greg_t)FLAG_ZERO) | (equal ? FLAG_ZERO : 0);
    registers[REG_RIP] = (greg_t)read.next;
}

static void describe_fetch_fault(uint64_t address, siginfo_t *info, struct signal_context *context)
{
    bool mapped = is_mapped(page_floor(address), page_floor(address) + PAGE);
    info->si_code = mapped ? SEGV_ACCERR : SEGV_MAPERR;
    info->si_addr = (void *)address;
    context->machine.gregs[REG_TRAPNO] = TRAP_PAGE_FAULT;
    context->machine.gregs[REG_ERR] = FAULT_USER_FETCH | (mapped ? FAULT_PRESENT : 0);
    context->machine.gregs[REG_CR2] = (greg_t)address;
}

static void report_undecodable(uint64_t pc)
{
    static uint64_t last_pc;
    char text[160];
    describe_instruction(
        append_text(text, "got SIGILL at an instruction that the decoder does not know: "), pc);
    if (pc != last_pc)
        channel_notify(NOTICE_WARNING, text);
    last_pc = pc;
}

static bool is_store_to_seal(struct thread *thread, const siginfo_t *info,
                             const struct signal_context *context)
{
    if (info->si_signo != SIGSEGV || info->si_code != SEGV_ACCERR ||
        !(context->machine.gregs[REG_ERR] & FAULT_WRITE))
        return false;
    leave_block(thread);
    thread->flags &= ~(uint64_t)FLAG_RESUME;
    return seal_explains_fault((uint64_t)info->si_addr);
}

/* For a trap, `offset` is that of the next instruction. */
static void on_guest_fault(struct thread *thread, const struct block *block, size_t offset,
                           siginfo_t *info, struct signal_context *context)
{
    bool is_trap = info->si_signo == SIGTRAP;
    size_t completed = instructions_before(block, offset - block->body, is_trap);
    struct recovery recovery = block->unfetchable
                                   ? (struct recovery){0}
                                   : cache.recoveries[block->first_recovery + completed - is_trap];
    recover_registers(thread, context, recovery, is_trap);
    cut_block(thread, block, completed, offset > block->record);

    if (block->unfetchable)
        describe_fetch_fault(block->pc + block->size, info, context);
    else if (info->si_addr == (void *)context->machine.gregs[REG_RIP])
        info->si_addr = (void *)thread->pc;
    if (recovery.is_undecodable)
        report_undecodable(thread->pc);
    if (!is_store_to_seal(thread, info, context))
        force(thread, info, context);
    aim_context_at_engine(thread, context);
}

/* The trap flag stops after each of the engine's instructions too. The guest hears only of the
 * stops that end one of its own: inside a block, or after a branch at the next block's beginning.
 * A thread that steps into a superblock is moved to its head. */
static void on_single_step(struct thread *thread, siginfo_t *info, struct signal_context *context)
{
    uint64_t pc = (uint64_t)context->machine.gregs[REG_RIP];
    const struct block *block = cache_block_at(pc);
    size_t offset = block ? pc - (uint64_t)(cache.code + block->start) : 0;
    if (block && block->member_count > 0) {
        if (offset != block->entry)
            return;
        block = &cache.blocks[cache.members[block->first_member].block];
        offset = block->entry;
        context->machine.gregs[REG_RIP] = (greg_t)block_entry(block);
    }
    if (block && offset >= block->body) {
        thread->has_stepped = true;
        if (ends_an_instruction(block, offset - block->body))
            on_guest_fault(thread, block, offset, info, context);
    } else if (block && offset == block->record && thread->has_stepped) {
        recover_registers(thread, context, (struct recovery){0}, false);
        ring_write_id(thread, block->id);
        ring_write_cut(thread, 0);
        thread->pc = block->pc;
        info->si_addr = (void *)block->pc;
        force(thread, info, context);
        aim_context_at_engine(thread, context);
    }
}

void handle_signal(int number, siginfo_t *info, void *raw_context)
{
    struct thread *thread = current_thread();
    struct signal_context *context = raw_context;
    greg_t *registers = context->machine.gregs, pc = registers[REG_RIP];
    /* A crash handler may send itself a fault's own siginfo. That arrives in a system call. */
    bool in_call = pc >= (greg_t)interruptible_start && pc <= (greg_t)interruptible_abandon;
    if (!(FAULT_SIGNALS & SIGNAL_BIT(number)) || info->si_code <= 0 || in_call) {
        defer(thread, info, context);
        return;
    }
    if (pc == (greg_t)guarded_copy_access) {
        registers[REG_RIP] = (greg_t)guarded_copy_stop;
        return;
    }
    if (number == SIGTRAP && info->si_code == TRAP_TRACE) {
        on_single_step(thread, info, context);
        return;
    }
    const struct block *block = cache_block_at((uint64_t)pc - (number == SIGTRAP));
    if (!block) {
        channel_notify(
            NOTICE_ENGINE_FAILED,
            "a fault inside the engine; the program may have overwritten the engine's memory");
        signals_kill(number, info);
    }
    size_t offset = (size_t)pc - (size_t)(cache.code + block->start);
    if (block->checks_source && offset < block->record) {
        on_source_fault(block, registers);
    } else if (offset == block->record ||
               (block->member_count > 0 && offset >= block->side_exits)) {
        on_record_fault(thread, block, offset, context);
    } else if (number == SIGTRAP || !finish_value_probe(registers)) {
        on_guest_fault(thread, block, offset, info, context);
    }
}
