#include "engine/thread.h"

#include "engine/channel.h"
#include "engine/x86/switch.h"

#include <asm/prctl.h>
#include <sys/mman.h>

#define CHECK_OFFSET(field, offset)                                                                \
    _Static_assert(offsetof(struct thread, field) == (offset), #field)
CHECK_OFFSET(flags, THREAD_FLAGS);
CHECK_OFFSET(cursor, THREAD_CURSOR);
CHECK_OFFSET(scratch, THREAD_SCRATCH);
CHECK_OFFSET(guest_gs, THREAD_GUEST_GS);
CHECK_OFFSET(resume, THREAD_RESUME);
CHECK_OFFSET(stack_top, THREAD_STACK_TOP);
CHECK_OFFSET(self, THREAD_SELF);
CHECK_OFFSET(exit, THREAD_EXIT);
CHECK_OFFSET(interrupted, THREAD_INTERRUPTED);
CHECK_OFFSET(stack_bound, THREAD_STACK_BOUND);

/* A signal's frame can take 12 KiB, and one may come on top of another. */
struct thread_memory {
    uint8_t signal_stack[64 << 10];
    uint8_t stack[64 << 10];
    struct thread thread;
};

struct thread *all_threads;

static struct thread_memory *memory_of(const struct thread *thread)
{
    return (struct thread_memory *)((uintptr_t)thread - offsetof(struct thread_memory, thread));
}

struct thread *thread_create(uint32_t ring_slot)
{
    struct thread_memory *memory = try_reserve(sizeof *memory, PROT_READ | PROT_WRITE, MAP_STACK);
    if (!memory)
        return NULL;
    struct thread *thread = &memory->thread;
    if (!ring_open(thread, ring_slot)) {
        sys(SYS_munmap, memory, sizeof *memory);
        return NULL;
    }
    thread->self = thread;
    thread->stack_top = (uint64_t)(memory->stack + sizeof memory->stack);
    thread->flags = INITIAL_FLAGS;
    thread->variant = VARIANT_INDIRECT;
    thread->signals.alternate_stack.ss_flags = SS_DISABLE;
    engine_lock();
    thread->next = all_threads;
    all_threads = thread;
    engine_unlock();
    return thread;
}

void thread_own_limits(struct thread *thread, const struct memory_limit *limits)
{
    static struct memory_limit shared[MEMORY_LIMITS];
    move_bytes(shared, limits, sizeof shared);
    thread->limits = shared;
}

stack_t thread_signal_stack(const struct thread *thread)
{
    struct thread_memory *memory = memory_of(thread);
    return (stack_t){.ss_sp = memory->signal_stack, .ss_size = sizeof memory->signal_stack};
}

void thread_adopt(struct thread *thread)
{
    stack_t stack = thread_signal_stack(thread);
    sys(SYS_arch_prctl, ARCH_SET_GS, thread);
    sys(SYS_sigaltstack, &stack, NULL);
    thread->tid = (uint32_t)sys(SYS_gettid);
    ring_introduce(thread);
}

static void release_all_but_memory(struct thread *thread)
{
    engine_lock();
    struct thread **link = &all_threads;
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    engine_unlock();
    ring_unmap(thread);
    if (thread->exec_memory)
        sys(SYS_munmap, thread->exec_memory, EXEC_MEMORY_SIZE);
}

void thread_destroy(struct thread *thread)
{
    release_all_but_memory(thread);
    sys(SYS_munmap, memory_of(thread), sizeof(struct thread_memory));
}

void thread_exit(struct thread *thread, long status)
{
    while (thread->freed_by_parent)
        sys(SYS_exit, status);
    release_all_but_memory(thread);
    unmap_and_exit(memory_of(thread), sizeof(struct thread_memory), status);
}
