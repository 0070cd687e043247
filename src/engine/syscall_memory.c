/* Calls that change the address space. Addresses are given up under the lock, and noted as taken
 * only afterwards, so that the regions follow the kernel's order when threads race. */
#include "engine/syscalls.h"

#include "engine/elf_file.h"
#include "engine/regions.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

/* About what the engine itself reserves, of address space and of private writable memory. */
enum { ENGINE_ADDRESS_SPACE = 768 << 20, ENGINE_DATA = 224 << 20 };

static long call_now(const struct system_call *call)
{
    const uint64_t *a = call->arguments;
    return sys(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* Code has to be read to be translated. */
static int readable_if_executable(uint64_t *protection)
{
    if (*protection & PROT_EXEC)
        *protection |= PROT_READ;
    return (int)*protection;
}

long emulate_mmap(struct system_call *call)
{
    uint64_t size = page_ceiling(call->arguments[1]), flags = call->arguments[3];
    int protection = readable_if_executable(&call->arguments[2]);
    long address = call_now(call);
    if (is_error(address))
        return address;
    uint64_t start = (uint64_t)address;
    engine_lock();
    uint32_t mapping = 0;
    if (protection & PROT_EXEC && !(flags & MAP_ANONYMOUS))
        mapping = log_mapped_file((int)call->arguments[4], call->arguments[5], start);
    regions_map(start, start + size, protection, flags & MAP_SHARED, mapping);
    engine_unlock();
    return address;
}

long emulate_munmap(struct system_call *call)
{
    uint64_t start = call->arguments[0], end = start + page_ceiling(call->arguments[1]);
    engine_lock();
    long result = call_now(call);
    if (result == 0)
        regions_map(start, end, PROT_NONE, false, 0);
    engine_unlock();
    return result;
}

long emulate_mprotect(struct system_call *call)
{
    uint64_t start = call->arguments[0], end = start + page_ceiling(call->arguments[1]);
    int protection = readable_if_executable(&call->arguments[2]);
    engine_lock();
    long result = call_now(call);
    if (result == 0)
        regions_protect(start, end, protection);
    engine_unlock();
    return result;
}

long emulate_mremap(struct system_call *call)
{
    uint64_t old = call->arguments[0];
    engine_lock();
    struct region region = *region_at(old);
    long address = call_now(call);
    if (!is_error(address)) {
        uint64_t start = (uint64_t)address;
        int protection = (region.flags & REGION_EXECUTABLE ? PROT_EXEC : 0) |
                         (region.flags & REGION_WRITABLE ? PROT_WRITE : 0);
        uint64_t old_end = old + page_ceiling(call->arguments[1]);
        if (call->arguments[3] & MREMAP_DONTUNMAP)
            regions_discard_content(old, old_end);
        else
            regions_map(old, old_end, PROT_NONE, false, 0);
        regions_map(start, start + page_ceiling(call->arguments[2]), protection,
                    region.flags & REGION_SHARED, start == old ? region.mapping : 0);
    }
    engine_unlock();
    return address;
}

long emulate_madvise(struct system_call *call)
{
    long result = pass_to_kernel(call);
    int advice = (int)call->arguments[2];
    if (result == 0 && (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE)) {
        engine_lock();
        regions_discard_content(call->arguments[0],
                                call->arguments[0] + page_ceiling(call->arguments[1]));
        engine_unlock();
    }
    return result;
}

long emulate_shmat(struct system_call *call)
{
    struct shmid_ds status = {0};
    long address = call_now(call);
    if (is_error(address))
        return address;
    sys(SYS_shmctl, call->arguments[0], IPC_STAT, &status);
    engine_lock();
    regions_map((uint64_t)address, (uint64_t)address + page_ceiling(status.shm_segsz),
                call->arguments[2] & SHM_EXEC ? PROT_EXEC : PROT_READ, true, 0);
    engine_unlock();
    return address;
}

long emulate_shmdt(struct system_call *call)
{
    uint64_t start = call->arguments[0];
    engine_lock();
    long result = call_now(call);
    /* The segment's size is gone with it, and its region may take in a neighbour's. */
    uint64_t end = start,
             limit = result == 0 && region_at(start)->flags ? region_at(start)->end : start;
    while (end < limit && !is_mapped(end, end + PAGE))
        end += PAGE;
    regions_map(start, end, PROT_NONE, false, 0);
    engine_unlock();
    return result;
}

static rlim_t with_engine(rlim_t limit, uint64_t share)
{
    return limit > RLIM_INFINITY - share ? RLIM_INFINITY : limit + share;
}

static rlim_t without_engine(rlim_t limit, uint64_t share)
{
    return limit == RLIM_INFINITY ? limit : limit - MIN(limit, share);
}

/* A limit that the guest sets on its memory is for its own, so the engine's share goes on top. */
long emulate_resource_limit(struct system_call *call)
{
    const uint64_t *a = call->arguments;
    bool general = call->number == SYS_prlimit64;
    int resource = (int)a[general];
    uint64_t share = resource == RLIMIT_AS     ? ENGINE_ADDRESS_SPACE
                     : resource == RLIMIT_DATA ? ENGINE_DATA
                                               : 0;
    if (share == 0 || (general && (int)a[0] != 0 && (int)a[0] != sys(SYS_getpid)))
        return pass_to_kernel(call);
    uint64_t new_address = general ? a[2] : call->number == SYS_setrlimit ? a[1] : 0;
    uint64_t old_address = general ? a[3] : call->number == SYS_getrlimit ? a[1] : 0;
    struct rlimit limit = {0}, old = {0};
    if (new_address && !read_guest(&limit, new_address, sizeof limit))
        return -EFAULT;
    limit = (struct rlimit){with_engine(limit.rlim_cur, share), with_engine(limit.rlim_max, share)};
    long result = sys(SYS_prlimit64, 0, resource, new_address ? &limit : NULL, &old);
    old = (struct rlimit){without_engine(old.rlim_cur, share), without_engine(old.rlim_max, share)};
    return result == 0 && old_address && !write_guest(old_address, &old, sizeof old) ? -EFAULT
                                                                                     : result;
}
