/* Calls that change the address space. Addresses are given up under the lock, and noted as taken
 * only afterwards, so that the regions follow the kernel's order when threads race. */
#include "engine/syscalls.h"

#include "engine/cache.h"
#include "engine/channel.h"
#include "engine/elf_file.h"
#include "engine/native.h"
#include "engine/regions.h"
#include "engine/seals.h"
#include "engine/stocked_modules.h"

#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/shm.h>

static bool read_implies_exec;

static long call_now(const struct system_call *call)
{
    const uint64_t *a = call->arguments;
    return sys(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* For a caller that holds the lock. A userfaultfd's reader hears of the change before the call
 * returns, and may need the lock to get that far. */
static long call_under_lock(const struct system_call *call)
{
    if (!guest_serves_faults)
        return call_now(call);
    engine_unlock();
    long result = call_now(call);
    engine_lock();
    return result;
}

/* Returns the protection as the kernel will apply it. Code has to be read to be translated. */
static int readable_if_executable(uint64_t *protection)
{
    if (*protection & PROT_EXEC)
        *protection |= PROT_READ;
    return (int)*protection | (read_implies_exec && *protection & PROT_READ ? PROT_EXEC : 0);
}

static bool is_engine_memory(uint64_t start, uint64_t end)
{
    engine_lock();
    bool is = cache_overlaps(start, end) || overlaps(start, end, channel, slot_offset(SLOT_COUNT));
    engine_unlock();
    return is;
}

long emulate_mmap(struct system_call *call)
{
    uint64_t size = page_ceiling(call->arguments[1]), flags = call->arguments[3];
    int protection = readable_if_executable(&call->arguments[2]);
    if (flags & MAP_FIXED && is_engine_memory(call->arguments[0], call->arguments[0] + size))
        return ask_to_go_native(call->thread, "mapped over the engine's memory");
    if (!(flags & (MAP_ANONYMOUS | MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT)) &&
        call->arguments[0] == 0 && call->arguments[5] == 0) {
        engine_lock();
        call->arguments[0] = place_for_module((int)call->arguments[4]);
        engine_unlock();
    }
    long address = call_now(call);
    if (is_error(address))
        return address;
    uint64_t start = (uint64_t)address;
    engine_lock();
    uint32_t mapping = 0;
    if (protection & PROT_EXEC && !(flags & MAP_ANONYMOUS))
        mapping = log_mapped_file((int)call->arguments[4], call->arguments[5], start);
    /* A private mapping still shows what is written to its file, as some code generators do. */
    bool is_shared =
        flags & MAP_SHARED || (protection & PROT_EXEC && !(flags & MAP_ANONYMOUS) && !mapping);
    regions_map(start, start + size, protection | (flags & MAP_GROWSDOWN ? PROT_GROWSDOWN : 0),
                is_shared, mapping);
    engine_unlock();
    return address;
}

long emulate_munmap(struct system_call *call)
{
    uint64_t start = call->arguments[0], end = start + page_ceiling(call->arguments[1]);
    if (start % PAGE == 0 && end >> 47 == 0 && is_engine_memory(start, end))
        return ask_to_go_native(call->thread, "unmapped the engine's memory");
    engine_lock();
    long result = call_under_lock(call);
    if (result == 0)
        regions_map(start, end, PROT_NONE, false, 0);
    engine_unlock();
    return result;
}

/* The end of the mapped memory that begins at `start`, or `end` if that comes first. */
static uint64_t first_hole(uint64_t start, uint64_t end)
{
    while (start < end && !is_mapped(start, end)) {
        uint64_t middle = page_floor(start + (end - start) / 2);
        if (middle > start && is_mapped(start, middle))
            start = middle;
        else
            end = middle;
    }
    return end;
}

long emulate_mprotect(struct system_call *call)
{
    uint64_t start = call->arguments[0], end = start + page_ceiling(call->arguments[1]);
    int protection = readable_if_executable(&call->arguments[2]);
    engine_lock();
    long result = call_now(call);
    guest_has_keys |=
        result == 0 && call->number == SYS_pkey_mprotect && (int)call->arguments[3] > 0;
    /* At a hole it fails, but keeps what it has done. */
    uint64_t changed = result == 0 ? end : result == -ENOMEM ? first_hole(start, end) : start;
    if (result == 0 || changed < end)
        regions_protect(start, changed, protection);
    engine_unlock();
    return result;
}

static void tell_of_move(struct thread *thread, uint64_t from, uint64_t to, uint64_t pages)
{
    if (channel->records_addresses && !thread->ring.is_quiet && from != to)
        ring_write_escape(thread, ESCAPE_REMAP,
                          (struct escape){.first = (uint32_t)from,
                                          .second = (uint32_t)to,
                                          .third = (uint32_t)pages,
                                          .fourth = (uint32_t)(from >> 32 | to >> 32 << 16)});
}

long emulate_mremap(struct system_call *call)
{
    uint64_t old = call->arguments[0];
    break_seals(old, old + call->arguments[1]); /* They split the mapping. */
    engine_lock();
    struct region region = *region_at(old);
    long address = call_under_lock(call);
    if (!is_error(address)) {
        uint64_t start = (uint64_t)address;
        int protection = (region.flags & REGION_EXECUTABLE ? PROT_EXEC : 0) |
                         (region.flags & REGION_WRITABLE ? PROT_WRITE : 0);
        uint64_t old_end = old + page_ceiling(call->arguments[1]);
        tell_of_move(call->thread, old / PAGE, start / PAGE, (old_end - old) / PAGE);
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
    if (result == 0 && (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE ||
                        advice == ADVICE_DONTNEED_LOCKED || advice == ADVICE_GUARD_INSTALL)) {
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

long emulate_brk(struct system_call *call)
{
    engine_lock();
    uint64_t old = page_ceiling((uint64_t)sys(SYS_brk, 0));
    long result = call_under_lock(call);
    uint64_t end = page_ceiling((uint64_t)result);
    if (!is_error(result))
        regions_map(MIN(old, end), MAX(old, end),
                    end > old && read_implies_exec ? PROT_WRITE | PROT_EXEC : 0, false, 0);
    engine_unlock();
    return result;
}

/* An exec of a 64-bit program clears the flag. */
long emulate_personality(struct system_call *call)
{
    long result = call_now(call);
    if (!is_error(result) && (uint32_t)call->arguments[0] != UINT32_MAX)
        read_implies_exec = call->arguments[0] & READ_IMPLIES_EXEC;
    return result;
}
