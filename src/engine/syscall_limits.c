/* A limit on the guest's memory is for its own, so the engine's share goes on top, as far as the
 * hard limit allows. */
#include "engine/syscalls.h"

static bool limits_equal(struct rlimit a, struct rlimit b)
{
    return a.rlim_cur == b.rlim_cur && a.rlim_max == b.rlim_max;
}

static long set_limit(struct memory_limit *limit, size_t kind, struct rlimit wanted)
{
    if (wanted.rlim_cur > wanted.rlim_max)
        return -EINVAL;
    bool is_raised = wanted.rlim_max > limit->guest.rlim_max;
    struct rlimit real =
        with_engine(wanted, kind, is_raised ? RLIM_INFINITY : limit->real.rlim_max);
    long result = sys(SYS_prlimit64, 0, limited_resource(kind), &real, NULL);
    if (result == 0)
        *limit = (struct memory_limit){.guest = wanted, .real = real};
    return result;
}

long emulate_resource_limit(struct system_call *call)
{
    const uint64_t *a = call->arguments;
    bool general = call->number == SYS_prlimit64;
    size_t kind = 0;
    while (kind < MEMORY_LIMITS && limited_resource(kind) != (int)a[general])
        kind++;
    if (kind == MEMORY_LIMITS || (general && (int)a[0] != 0 && (int)a[0] != sys(SYS_getpid)))
        return pass_to_kernel(call);
    uint64_t new_address = general ? a[2] : call->number == SYS_setrlimit ? a[1] : 0;
    uint64_t old_address = general ? a[3] : call->number == SYS_getrlimit ? a[1] : 0;
    struct rlimit wanted = {0}, real = {0};
    if (new_address && !read_guest(&wanted, new_address, sizeof wanted))
        return -EFAULT;

    engine_lock();
    struct memory_limit *limit = &call->thread->limits[kind];
    long result = sys(SYS_prlimit64, 0, limited_resource(kind), NULL, &real);
    if (result == 0 && !limits_equal(real, limit->real)) /* Another process has set it. */
        *limit = (struct memory_limit){.guest = real, .real = real};
    struct rlimit old = limit->guest;
    if (result == 0 && new_address)
        result = set_limit(limit, kind, wanted);
    engine_unlock();
    return result == 0 && old_address && !write_guest(old_address, &old, sizeof old) ? -EFAULT
                                                                                     : result;
}

/* Only the soft limits, since a hard one could not be raised again if the exec failed. */
void limits_expose(const struct thread *thread, bool exposed)
{
    for (size_t kind = 0; kind < MEMORY_LIMITS; kind++) {
        const struct memory_limit *limit = &thread->limits[kind];
        struct rlimit real = {exposed ? limit->guest.rlim_cur : limit->real.rlim_cur,
                              limit->real.rlim_max};
        if (limit->guest.rlim_cur != limit->real.rlim_cur)
            sys(SYS_prlimit64, 0, limited_resource(kind), &real, NULL);
    }
}
