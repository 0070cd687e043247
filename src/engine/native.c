#include "engine/native.h"

#include "engine/channel.h"
#include "engine/seals.h"
#include "engine/signals.h"
#include "engine/x86/switch.h"

#include <asm/prctl.h>

/* About a second. A thread that cannot be woken leaves by itself when its call returns. */
enum { MOST_NAPS = 10000 };

long ask_to_go_native(struct thread *thread, const char *deed)
{
    channel_notify(NOTICE_WENT_NATIVE, deed);
    thread->course = COURSE_LEAVING;
    thread->leaves_last = true;
    return CALL_NOT_STARTED;
}

bool is_wake_up(const struct thread *thread, int number, int code)
{
    return thread->was_woken && number == SIGSEGV && code == SI_TKILL;
}

static void bring_out(struct thread *other)
{
    other->course = COURSE_LEAVING;
    other->interrupted = true;
    ring_arm(other);
    if (ring_slot(other)->in_system_call && !other->was_woken) {
        other->was_woken = true;
        sys(SYS_tkill, other->tid, SIGSEGV);
    }
}

static bool others_have_reached(const struct thread *thread, enum course course)
{
    bool all_have = true;
    engine_lock();
    for (struct thread *other = all_threads; other; other = other->next) {
        if (other == thread || other->signals.actions != thread->signals.actions)
            continue;
        if (other->course == COURSE_TRANSLATED ||
            (other->course == COURSE_LEAVING && !other->leaves_last))
            bring_out(other);
        all_have &= other->course >= course || (other->leaves_last && course == COURSE_NATIVE);
    }
    engine_unlock();
    return all_have;
}

static void wait_for_others(const struct thread *thread, enum course course)
{
    for (int naps = 0; naps < MOST_NAPS && !others_have_reached(thread, course); naps++)
        nap();
}

/* The handlers are the whole process's, so they change only once no thread needs the engine's. */
void go_native(struct thread *thread)
{
    uint64_t all = UINT64_MAX;
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
    forbid_seals();
    engine_lock();
    thread->course = COURSE_WAITING;
    engine_unlock();
    wait_for_others(thread, COURSE_WAITING);
    uint64_t mask = signals_hand_back(thread);
    channel_finish_slot(thread->ring.slot);
    sys(SYS_arch_prctl, ARCH_SET_GS, thread->guest_gs);
    /* It may be about to forbid, to every thread, the calls that the others still have to make. */
    if (thread->leaves_last)
        wait_for_others(thread, COURSE_NATIVE);
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    thread->course = COURSE_NATIVE;
    resume_natively(thread, thread->pc);
}
