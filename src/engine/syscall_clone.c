/* New threads and processes, and their ends. A child's slots are claimed and announced before it
 * exists, with signals blocked until it has a context of its own. */
#include "engine/syscalls.h"

#include "engine/channel.h"
#include "engine/signals.h"
#include "engine/steering.h"
#include "engine/x86/switch.h"

#include <linux/sched.h>

enum { CLONE_ARGUMENTS_LIMIT = 256 };

/* Any of the four calls, in a form whose child stack can be replaced. */
struct clone_request {
    long number;
    uint64_t arguments[6];
    union {
        struct clone_args fields;
        uint8_t bytes[CLONE_ARGUMENTS_LIMIT];
    } extended;
    uint64_t flags;
    uint64_t guest_stack; /* The child's stack pointer. */
};

static long read_request(const struct system_call *call, struct clone_request *request)
{
    *request = (struct clone_request){.number = SYS_clone};
    if (call->number == SYS_clone3) {
        const struct clone_args *fields = &request->extended.fields;
        uint64_t size = call->arguments[1];
        if (size > CLONE_ARGUMENTS_LIMIT)
            return -E2BIG;
        if (size < CLONE_ARGS_SIZE_VER0)
            return -EINVAL;
        if (!read_guest(&request->extended, call->arguments[0], size))
            return -EFAULT;
        if (!fields->stack != !fields->stack_size)
            return -EINVAL;
        request->number = SYS_clone3;
        request->arguments[0] = (uint64_t)fields;
        request->arguments[1] = size;
        request->flags = fields->flags;
        request->guest_stack = fields->stack + fields->stack_size;
    } else {
        if (call->number == SYS_clone)
            copy_bytes(request->arguments, call->arguments, sizeof request->arguments);
        else
            request->arguments[0] =
                SIGCHLD | (call->number == SYS_vfork ? CLONE_VM | CLONE_VFORK : 0);
        request->flags = (uint32_t)request->arguments[0];
        request->guest_stack = request->arguments[1];
    }
    if (request->guest_stack == 0)
        request->guest_stack = call->thread->registers[RSP];
    return 0;
}

/* A top of 0 leaves the child on a copy of the caller's stack. */
static void set_real_stack(struct clone_request *request, uint64_t top)
{
    if (request->number == SYS_clone) {
        request->arguments[1] = top;
        return;
    }
    request->extended.fields.stack_size = top ? PAGE : 0;
    request->extended.fields.stack = top ? top - PAGE : 0;
    /* That would take the engine's handler too; the child resets the guest's by itself. */
    if (!(request->flags & CLONE_SIGHAND))
        request->extended.fields.flags &= ~CLONE_CLEAR_SIGHAND;
}

static uint32_t claim_ring(const struct thread *parent)
{
    uint32_t slot = parent->ring.slot == SPARE_SLOT ? SPARE_SLOT : channel_claim_ring();
    append_text(channel->executables[slot], guest_executable);
    return slot;
}

static void announce(struct thread *parent, enum escape_kind kind, struct escape escape)
{
    if (escape.first == SPARE_SLOT)
        return;
    ring_write_escape(parent, kind, escape);
    ring_advance(parent);
}

static void start_sharing_child(struct thread *child)
{
    thread_adopt(child);
    if (child->resets_handlers)
        signals_reset_handlers(child);
    signals_apply_mask(child);
    resume_guest();
}

static long clone_sharing(struct thread *parent, struct clone_request *request)
{
    uint32_t slot = claim_ring(parent);
    struct thread *child = thread_create(slot);
    if (!child) {
        channel_return_slot(slot);
        return -EAGAIN;
    }
    copy_bytes(child->registers, parent->registers, sizeof child->registers);
    child->registers[RAX] = 0;
    child->registers[RSP] = request->guest_stack;
    child->flags = parent->flags;
    child->pc = parent->pc;
    child->guest_gs = parent->guest_gs;
    child->freed_by_parent = request->flags & CLONE_VFORK;
    child->resets_handlers = request->flags & CLONE_CLEAR_SIGHAND;
    copy_bytes(child->own_limits, parent->limits, sizeof child->own_limits);
    child->limits = request->flags & CLONE_THREAD ? parent->limits : child->own_limits;
    steering_inherit(child, parent, request->flags);
    signals_inherit(child, parent, request->flags);
    announce(parent, request->flags & CLONE_THREAD ? ESCAPE_THREAD : ESCAPE_SHARING_PROCESS,
             (struct escape){.first = slot});

    set_real_stack(request, child->stack_top);
    long result = clone_call(request->number, request->arguments, start_sharing_child, child);
    if (is_error(result))
        channel_finish_slot(slot);
    if (is_error(result) || request->flags & CLONE_VFORK)
        thread_destroy(child);
    return result;
}

static void become_forked_child(struct thread *thread, const struct clone_request *request,
                                struct escape slots)
{
    log_open(slots.second);
    engine_unlock();
    signals_share_actions(thread);
    thread_own_limits(thread, thread->limits);
    thread->dispatch = (struct user_dispatch){0};
    for (struct thread *other = all_threads, *next; other; other = next) {
        next = other->next;
        if (other != thread)
            thread_destroy(other);
    }
    ring_unmap(thread);
    if (!ring_open(thread, slots.first))
        die("the engine is out of address space; raise ulimit -v");
    thread_adopt(thread);
    steering_inherit(thread, thread, request->flags);
    thread->freed_by_parent = thread->is_debugged = false;
    thread->signals.pending = 0;
    thread->registers[RSP] = request->guest_stack;
    if (request->flags & CLONE_CLEAR_SIGHAND)
        signals_reset_handlers(thread);
}

static long clone_copying(struct thread *thread, struct clone_request *request)
{
    struct escape slots = {.first = claim_ring(thread), .second = SPARE_SLOT};
    if (slots.first != SPARE_SLOT)
        slots.second = channel_claim_log();
    if (slots.second == SPARE_SLOT) {
        channel_return_slot(slots.first);
        slots.first = SPARE_SLOT;
    }
    /* Held across the call, so that the child's copy of everything is whole. */
    engine_lock();
    log_counts(&slots.third, &slots.fourth);
    announce(thread, ESCAPE_FORK, slots);
    set_real_stack(request, 0);
    const uint64_t *a = request->arguments;
    long result = sys(request->number, a[0], a[1], a[2], a[3], a[4]);
    if (result == 0) {
        become_forked_child(thread, request, slots);
        return 0;
    }
    engine_unlock();
    if (is_error(result))
        channel_finish_slot(slots.first);
    return result;
}

long emulate_clone(struct system_call *call)
{
    struct clone_request request;
    long result = read_request(call, &request);
    if (result != 0)
        return result;
    if (signals_set_real_mask(UINT64_MAX) == CALL_NOT_STARTED)
        return CALL_NOT_STARTED;
    result = request.flags & CLONE_VM ? clone_sharing(call->thread, &request)
                                      : clone_copying(call->thread, &request);
    if (result > 0 && !(request.flags & CLONE_THREAD))
        ring_write_escape(call->thread, ESCAPE_BORN, (struct escape){.first = (uint32_t)result});
    signals_apply_mask(call->thread);
    return result;
}

long emulate_exit(struct system_call *call)
{
    struct thread *thread = call->thread;
    if (signals_set_real_mask(UINT64_MAX) == CALL_NOT_STARTED)
        return CALL_NOT_STARTED;
    ring_slot(thread)->ends_process = call->number == SYS_exit_group;
    channel_finish_slot(thread->ring.slot);
    if (call->number == SYS_exit_group)
        sys(SYS_exit_group, call->arguments[0]);
    thread_exit(thread, (long)call->arguments[0]);
}
