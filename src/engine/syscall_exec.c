#include "engine/syscalls.h"

#include "engine/channel.h"
#include "engine/elf_file.h"
#include "engine/exec_plan.h"
#include "engine/handover.h"
#include "engine/signals.h"
#include "engine/steering.h"
#include "engine/x86/switch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/personality.h>

/* The kernel takes at most 6 MiB of arguments and variables, their pointers included. */
struct exec_memory {
    struct exec_plan plan;
    const char *pointers[1 << 20];
    char text[8 << 20];
};

_Static_assert(sizeof(struct exec_memory) <= EXEC_MEMORY_SIZE, "threads free it by this size");

enum { HANDOVER_ROOM = 2 * PAGE };

/* Appends a guest's vector, without its final NULL. Returns the new end, or NULL. */
static const char **append_vector(struct exec_memory *memory, const char **end, uint64_t vector)
{
    for (; vector; vector += sizeof *end, end++) {
        if (end + 4 >= memory->pointers + COUNT_OF(memory->pointers) ||
            !read_guest(end, vector, sizeof *end))
            return NULL;
        if (!*end)
            break;
    }
    return end;
}

/* Returns the end of the arguments' vector, or NULL if the kernel would refuse them. */
static const char **build_arguments(struct exec_memory *memory, uint64_t arguments)
{
    const struct exec_plan *plan = &memory->plan;
    const char **first = memory->pointers + (plan->word_count ? plan->word_count - 1 : 0);
    const char **end = append_vector(memory, first, arguments);
    if (!end)
        return NULL;
    if (end == first)
        *end++ = "";
    for (size_t i = 0; i < plan->word_count; i++)
        memory->pointers[i] = plan->words[plan->word_count - 1 - i];
    *end++ = NULL;
    return end;
}

static bool build_environment(struct exec_memory *memory, const char **first, uint64_t environment,
                              uint32_t ring)
{
    const char **end = append_vector(memory, first, environment);
    char *text = memory->text, *limit = text + sizeof memory->text - HANDOVER_ROOM;
    if (!end)
        return false;
    for (const char **variable = first; variable < end; variable++) {
        long length =
            read_guest_text(text + 1, (uint64_t)*variable, (size_t)MAX(limit - text - 1, 0));
        if (length < 0)
            return false;
        *text = GUEST_VARIABLE_MARK;
        *variable = text;
        text += length + 2;
    }
    end[0] = text;
    end[1] = NULL;
    text = append_text(text, HANDOVER_VARIABLE);
    /* Always as wide, so that the texts below it on the stack lie alike in every run. */
    for (uint64_t power = 1000000000; power > MAX((uint64_t)channel_id, 1); power /= 10)
        *text++ = '0';
    text = append_text(append_number(text, (uint64_t)channel_id), ",");
    text = append_text(append_number(text, ring), ",");
    text = append_text(append_number(text, (uint64_t)memory->plan.fd), ",");
    append_text(text, memory->plan.name);
    return true;
}

/* The mask survives an exec, so it has to be the guest's, SIGSEGV and all. */
static long exec_with_guest_mask(struct thread *thread, long number, const uint64_t arguments[6])
{
    long result = signals_set_real_mask(thread->signals.mask);
    if (result != CALL_NOT_STARTED)
        result = interruptible_call(number, arguments);
    signals_apply_mask(thread);
    return result;
}

static void mark_untraced(struct thread *thread, enum untraced_reason reason, const char *name)
{
    struct slot *slot = ring_slot(thread);
    size_t size = text_length(name) + 1, kept = MIN(size, sizeof slot->program);
    copy_bytes(slot->program, name + size - kept, kept);
    slot->untraced = reason;
}

bool set_random_addresses(bool are_random)
{
    long old = sys(SYS_personality, UINT32_MAX);
    long wanted = are_random ? old & ~(long)ADDR_NO_RANDOMIZE : old | ADDR_NO_RANDOMIZE;
    return !is_error(old) && wanted != old && !is_error(sys(SYS_personality, wanted));
}

static long exec_engine(struct thread *thread, struct exec_memory *memory,
                        const uint64_t vectors[2])
{
    const char **environment = build_arguments(memory, vectors[0]);
    if (!environment || !build_environment(memory, environment, vectors[1], thread->ring.slot))
        return -EFAULT;
    struct inheritance *inheritance = &ring_slot(thread)->inheritance;
    inheritance->ignored_signals = signals_ignored(thread);
    inheritance->page_faults = page_faults();
    copy_bytes(inheritance->limits, thread->limits, sizeof inheritance->limits);
    steering_bequeath(&inheritance->steering);
    ring_advance(thread);
    /* For the caches' counts to repeat. */
    inheritance->restores_randomness = channel->records_addresses && set_random_addresses(false);
    path_of_descriptor(memory->plan.fd, channel->executables[thread->ring.slot]);
    long result =
        exec_with_guest_mask(thread, SYS_execve,
                             (uint64_t[6]){(uint64_t)channel->engine_path,
                                           (uint64_t)memory->pointers, (uint64_t)environment});
    if (inheritance->restores_randomness)
        set_random_addresses(true);
    append_text(channel->executables[thread->ring.slot], guest_executable);
    return result;
}

static long exec_natively(struct system_call *call, enum untraced_reason reason, const char *name)
{
    mark_untraced(call->thread, reason, name);
    signals_expose_ignored(call->thread, true);
    /* A search of PATH fails here many times, while other threads may need the room. */
    limits_expose(call->thread, reason != UNTRACED_FOREIGN);
    long result = exec_with_guest_mask(call->thread, call->number, call->arguments);
    limits_expose(call->thread, false);
    signals_expose_ignored(call->thread, false);
    return result;
}

static long exec_with(struct system_call *call, struct exec_memory *memory)
{
    struct thread *thread = call->thread;
    bool at = call->number == SYS_execveat;
    uint64_t *arguments = call->arguments + at;
    int folder = at ? (int)call->arguments[0] : AT_FDCWD;
    char path[PAGE], buffer[PAGE];
    long result = read_guest_text(path, arguments[0], sizeof path);
    if (result < 0)
        return result;
    const char *real = past_exe_link(folder, path, buffer);
    if (real != path)
        arguments[0] = (uint64_t)real;
    if (!channel_is_open() || thread->ring.slot == SPARE_SLOT)
        return exec_natively(call, TRACED, path);
    if (thread->is_debugged)
        return exec_natively(call, UNTRACED_DEBUGGED, path);
    if (filter_forbids_engines)
        return exec_natively(call, UNTRACED_RESTRICTED, path);

    enum untraced_reason reason =
        plan_exec(&memory->plan, folder, path, at ? (int)arguments[3] : 0);
    if (reason == TRACED) {
        result = exec_engine(thread, memory, arguments + 1);
        sys(SYS_close, memory->plan.fd);
        if (result == CALL_NOT_STARTED)
            return result;
        reason = UNTRACED_ENGINE_FAILED;
    }
    return exec_natively(call, reason, memory->plan.name);
}

long emulate_exec(struct system_call *call)
{
    /* Kept in the thread, because after a vfork it is the parent that has to free it. */
    struct thread *thread = call->thread;
    thread->exec_memory = try_reserve(EXEC_MEMORY_SIZE, PROT_READ | PROT_WRITE, 0);
    if (!thread->exec_memory)
        return -ENOMEM;
    long result = exec_with(call, thread->exec_memory);
    ring_slot(thread)->untraced = TRACED;
    sys(SYS_munmap, thread->exec_memory, EXEC_MEMORY_SIZE);
    thread->exec_memory = NULL;
    return result;
}
