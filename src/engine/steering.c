#include "engine/steering.h"

#include "engine/channel.h"
#include "engine/entries.h"
#include "engine/regions.h"
#include "engine/signals.h"

#include <linux/sched.h>

enum request {
    CALLGRIND_DUMP = 0x43540000,
    CALLGRIND_ZERO,
    CALLGRIND_TOGGLE,
    CALLGRIND_DUMP_AT,
    CALLGRIND_START,
    CALLGRIND_STOP,
    CACHEGRIND_START = 0x43470000,
    CACHEGRIND_STOP,
};

/* The address space's, under the engine's lock. */
static struct inherited_steering process;
static bool owns_period;
static _Atomic uint32_t marker_count;

static void begin_period(void)
{
    process.period = ++channel->steering.last_period;
    owns_period = true;
}

void steering_init(const struct inherited_steering *inherited)
{
    process = *inherited;
}

void steering_bequeath(struct inherited_steering *inherited)
{
    *inherited = process;
}

void steering_inherit(struct thread *child, const struct thread *parent, uint64_t clone_flags)
{
    /* Only a process goes on inside the calls that its parent was in. */
    child->steering = clone_flags & CLONE_THREAD ? (struct thread_steering){0} : parent->steering;
    child->steering.period = 0;
    child->steering.is_seamless = false;
    if (!(clone_flags & CLONE_VM))
        owns_period = false;
}

bool steering_is_unsettled(const struct thread *thread)
{
    return thread->steering.switches != channel->steering.switches ||
           thread->steering.marker_count != marker_count || (thread->mode && !channel_is_open());
}

static void follow_control(void)
{
    uint32_t switches = channel->steering.switches;
    if (process.switches == switches)
        return;
    process.switches = switches;
    process.is_on = switches & SWITCHED_ON;
    process.was_switched = true;
}

static void push_scope(struct thread *thread, uint64_t top, bool is_handler)
{
    stack_t alternate = thread->signals.alternate_stack;
    bool is_on_alternate = top - (uint64_t)alternate.ss_sp < alternate.ss_size;
    thread->steering.scopes[thread->steering.depth++] =
        (struct scope){.floor = is_on_alternate ? (uint64_t)alternate.ss_sp : 0,
                       .top = top,
                       .is_handler = is_handler};
}

static const struct scope *innermost(const struct thread *thread)
{
    return thread->steering.depth ? &thread->steering.scopes[thread->steering.depth - 1] : NULL;
}

static bool is_inside(const struct thread *thread)
{
    return thread->steering.depth > 0 && !innermost(thread)->is_handler;
}

bool steering_enter_handler(struct thread *thread, uint64_t frame)
{
    if (!is_inside(thread) || thread->steering.depth == MAX_SCOPES)
        return false;
    /* Its return to the code that calls sigreturn pops one word. */
    push_scope(thread, frame + sizeof frame, true);
    thread->steering.is_seamless = thread->mode & MODE_RECORDS;
    return true;
}

/* A return, a longjmp and an exception all end in an indirect branch that finds the stack pointer
 * above where it stood at the function's entry. Translated code tests for that itself; where there
 * is a floor to test too, it is made to come here at every such branch. */
static uint8_t follow_scopes(struct thread *thread)
{
    struct thread_steering *steering = &thread->steering;
    uint64_t stack_pointer = thread->registers[RSP];
    while (steering->arrival != ARRIVES_DIRECTLY && steering->depth > 0 &&
           (stack_pointer > innermost(thread)->top || stack_pointer < innermost(thread)->floor))
        steering->depth--;
    if (!is_inside(thread) && steering->depth < MAX_SCOPES && next_entry(thread->pc) == thread->pc)
        push_scope(thread, stack_pointer, false);
    const struct scope *scope = innermost(thread);
    if (!scope)
        return MODE_SEEKS;
    thread->stack_bound = scope->is_handler || scope->floor ? 0 : ~scope->top;
    return MODE_WATCHES | (scope->is_handler ? MODE_SEEKS : 0);
}

static uint8_t wanted_mode(struct thread *thread)
{
    if (!channel_is_open() || thread->ring.slot == SPARE_SLOT)
        return 0;
    uint8_t mode = channel->steering.has_entries ? follow_scopes(thread) : 0;
    bool collects = process.collects != thread->steering.is_toggled;
    return mode | (process.is_on && collects && !(mode & MODE_SEEKS) ? MODE_RECORDS : 0);
}

/* No id will follow to tell where the last block went. */
static void write_exit(struct thread *thread)
{
    ring_write_escape(thread, ESCAPE_EXIT,
                      (struct escape){.first = region_at(thread->pc)->mapping,
                                      .second = (uint32_t)thread->pc,
                                      .third = (uint32_t)(thread->pc >> 32),
                                      .fourth = thread->variant});
}

static void tell_recorder(struct thread *thread, bool records)
{
    struct thread_steering *steering = &thread->steering;
    bool recorded = !thread->ring.is_quiet,
         begins_period = records && steering->period != process.period;
    if (recorded && (!records || begins_period))
        write_exit(thread);
    /* A region goes on after a handler as if there had been none. */
    if (records && !recorded &&
        !(steering->is_seamless && steering->arrival == ARRIVES_FROM_HANDLER))
        ring_write_escape(thread, ESCAPE_GAP, (struct escape){0});
    if (begins_period)
        ring_write_escape(thread, ESCAPE_PERIOD,
                          (struct escape){.first = steering->period = process.period});
    if (records != recorded)
        ring_set_quiet(thread, !records);
}

void steering_settle(struct thread *thread)
{
    struct thread_steering *steering = &thread->steering;
    follow_control();
    if (channel->steering.obeys_markers && process.period == 0)
        begin_period();
    uint8_t mode = wanted_mode(thread);
    bool was_quiet = thread->ring.is_quiet;
    tell_recorder(thread, mode & MODE_RECORDS);
    /* A signal may have armed what the cursor has just left. */
    if (was_quiet != thread->ring.is_quiet || thread->interrupted)
        signals_recheck(thread);
    thread->mode = mode;
    steering->is_seamless &= mode == (MODE_WATCHES | MODE_SEEKS);
    steering->arrival = ARRIVES_DIRECTLY;
    steering->marker_count = marker_count;
    steering->switches = process.switches;
    if (ring_slot(thread)->switches_obeyed != process.switches)
        ring_slot(thread)->switches_obeyed = process.switches;
}

/* A program that starts paused and toggles first is one that Callgrind would run with
 * --collect-atstart=no. */
static bool toggle(struct thread *thread)
{
    thread->steering.is_toggled ^= true;
    if (process.is_on || process.was_switched)
        return false;
    process.is_on = process.was_switched = true;
    process.collects = false;
    return true;
}

/* Returns whether it concerns the other threads. */
static bool obey(struct thread *thread, uint64_t request, struct part_record *part)
{
    switch (request) {
    case CALLGRIND_DUMP:
    case CALLGRIND_DUMP_AT:
        part->period = process.period;
        part->owns_period = owns_period;
        log_part(part);
        begin_period();
        return true;
    case CALLGRIND_ZERO:
        begin_period();
        return true;
    case CALLGRIND_TOGGLE:
        return toggle(thread);
    case CALLGRIND_START:
    case CACHEGRIND_START:
    case CALLGRIND_STOP:
    case CACHEGRIND_STOP:
        process.is_on = request == CALLGRIND_START || request == CACHEGRIND_START;
        process.was_switched = true;
        return true;
    default:
        return false;
    }
}

void steering_obey_marker(struct thread *thread)
{
    uint64_t words[2] = {0}; /* The request, and its first argument. */
    struct part_record part = {0};
    if (!read_guest(words, thread->registers[RAX], sizeof words))
        return;
    if (words[0] == CALLGRIND_DUMP_AT)
        read_guest_text(part.label, words[1], sizeof part.label - 1);
    if (words[0] >> 16 == CALLGRIND_DUMP >> 16 || words[0] >> 16 == CACHEGRIND_START >> 16)
        channel->steering.saw_marker = true;
    engine_lock();
    follow_control();
    if (obey(thread, words[0], &part)) {
        marker_count++;
        for (struct thread *other = all_threads; other; other = other->next)
            if (other->in_cache)
                ring_arm(other);
    }
    engine_unlock();
}
