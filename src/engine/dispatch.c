/* Where translated code comes for what it cannot do itself. Each way in ends by naming the
 * translation to go on at. */
#include "engine/channel.h"
#include "engine/lookup.h"
#include "engine/native.h"
#include "engine/regions.h"
#include "engine/seals.h"
#include "engine/signals.h"
#include "engine/steering.h"
#include "engine/syscalls.h"
#include "engine/x86/cpuid.h"
#include "engine/x86/decode.h"
#include "engine/x86/far_return.h"
#include "engine/x86/switch.h"
#include "engine/x86/translate.h"

#include <stdatomic.h>

/* The caller holds the lock, which this may let go of for a while. */
static struct block *find_or_translate(struct thread *thread)
{
    for (uint64_t touched = page_floor(thread->pc);; touched += PAGE) {
        steering_settle(thread);
        struct block *block = cache_find(thread->pc, thread->variant, thread->mode);
        block = block ? block : translate(thread, touched);
        if (block)
            return block;
        engine_unlock();
        read_code(&(uint8_t){0}, MAX(touched, thread->pc), 1);
        engine_lock();
    }
}

/* Releases the lock. Under it, so that no flush can come between finding a block and entering it.
 */
static const uint8_t *enter(struct thread *thread, const struct block *block)
{
    const uint8_t *entry = block_entry(block);
    atomic_store_explicit(&thread->in_cache, true, memory_order_relaxed);
    engine_unlock();
    return entry;
}

static void leave(struct thread *thread)
{
    atomic_store_explicit(&thread->in_cache, false, memory_order_release);
}

const uint8_t *dispatch_pc(struct thread *thread)
{
    leave(thread);
    if (thread->course == COURSE_LEAVING)
        go_native(thread);
    if (thread->hot_checked_pc)
        seal_if_worthwhile(thread->hot_checked_pc, thread->registers[RSP]);
    thread->hot_checked_pc = 0;
    thread->has_stepped = false;
    /* The engine may have moved on to a segment that the signal's handler did not arm. */
    signals_recheck(thread);
    engine_lock();
    if (ring_slot(thread)->code_may_change)
        regions_distrust_all();
    return enter(thread, find_or_translate(thread));
}

const uint8_t *dispatch_miss(struct thread *thread, uint64_t target)
{
    leave(thread);
    thread->pc = target;
    thread->variant = VARIANT_INDIRECT;
    thread->steering.arrival = ARRIVES_INDIRECTLY;
    engine_lock();
    struct block *block = find_or_translate(thread);
    lookup_add(block);
    return enter(thread, block);
}

static void take_over_instruction(struct thread *thread, struct exit exit)
{
    thread->variant = VARIANT_INDIRECT;
    thread->steering.arrival = ARRIVES_INDIRECTLY;
    if (exit.kind == EXIT_FAR_RETURN && emulate_far_return(thread))
        return;
    char text[160];
    describe_instruction(append_text(text, "reached an instruction that cannot be recorded: "),
                         thread->pc);
    ring_write_cut(thread, exit.variant);
    ask_to_go_native(thread, text);
}

const uint8_t *dispatch_exit(struct thread *thread)
{
    /* Read before leaving: from then on another thread may flush the cache. */
    struct exit exit = cache.exits[thread->exit];
    uint32_t flushes = cache.flushes, instructions = cache.blocks[exit.block].instructions;
    leave(thread);
    thread->pc = exit.target;
    thread->variant = exit.variant;
    if (exit.kind == EXIT_FAR_RETURN || exit.kind == EXIT_UNSUPPORTED) {
        take_over_instruction(thread, exit);
        return dispatch_pc(thread);
    }
    if (exit.kind == EXIT_SYSCALL) {
        thread->variant = VARIANT_INDIRECT;
        run_system_call(thread, instructions);
        return dispatch_pc(thread);
    }
    if (exit.kind == EXIT_CPUID)
        emulate_cpuid(thread);
    if (exit.kind == EXIT_MARKER)
        steering_obey_marker(thread);
    engine_lock();
    if (exit.kind == EXIT_STALE && cache.flushes == flushes)
        cache_retire(&cache.blocks[exit.block]);
    struct block *block = find_or_translate(thread);
    if (exit.kind == EXIT_DIRECT && cache.flushes == flushes)
        cache_link(thread->exit, block);
    return enter(thread, block);
}
