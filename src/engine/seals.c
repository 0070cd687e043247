#include "engine/seals.h"

#include "engine/regions.h"

#include <sys/mman.h>

enum {
    SEAL_BITS = 11,
    /* A code generator takes its memory in larger pieces. Smaller ones often hold data too. */
    SMALLEST_REGION = 64 << 10,
    LONGEST_WAIT_BITS = 16,
    WRITABLE_CODE = REGION_EXECUTABLE | REGION_WRITABLE,
};

/* Time is counted in the calls of seal_if_worthwhile. */
struct seal {
    uint64_t page;
    uint32_t not_before;
    uint8_t breaks;
};

static struct seal seals[1 << SEAL_BITS];
static uint32_t now;
static bool are_forbidden;
/* Around all that there have been. */
static _Atomic uint64_t lowest = UINT64_MAX, highest;

/* The regions know, since the guest's own change of a mapping ends a seal. */
static bool is_sealed(uint64_t page)
{
    return region_at(page)->flags & REGION_SEALED;
}

static bool may_seal(uint64_t page)
{
    const struct region *region = region_at(page);
    return region->flags == WRITABLE_CODE && region->mapping == 0 &&
           (region->end - region->start >= SMALLEST_REGION || is_sealed(region->start - 1) ||
            is_sealed(region->end));
}

static void try_seal(uint64_t page)
{
    struct seal *seal = &seals[hash_to_bits(page, SEAL_BITS)];
    if (!may_seal(page) || (seal->page == page ? now < seal->not_before : is_sealed(seal->page)))
        return;
    if (seal->page != page)
        *seal = (struct seal){.page = page};
    lowest = MIN(lowest, page);
    highest = MAX(highest, page + PAGE);
    if (sys(SYS_mprotect, page, PAGE, PROT_READ | PROT_EXEC) == 0)
        regions_seal(page, true);
}

void seal_if_worthwhile(uint64_t pc, uint64_t stack_pointer)
{
    engine_lock();
    now++;
    if (!are_forbidden && !all_code_may_change && !guest_serves_faults &&
        region_at(pc) != region_at(stack_pointer)) {
        try_seal(page_floor(pc));
        try_seal(page_floor(pc + MAX_BLOCK_BYTES));
    }
    engine_unlock();
}

/* Each break doubles the wait for the next seal. */
static void break_seal(struct seal *seal)
{
    regions_seal(seal->page, false);
    if (sys(SYS_mprotect, seal->page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        die("the engine cannot make the program's code writable again; raise vm.max_map_count");
    seal->breaks = MIN(seal->breaks + 1, LONGEST_WAIT_BITS);
    seal->not_before = now + (1u << seal->breaks);
}

/* Another thread may have broken the seal since the fault. */
bool seal_explains_fault(uint64_t address)
{
    if (address < lowest || address >= highest)
        return false;
    engine_lock();
    bool is_writable = (region_at(address)->flags & ~REGION_SEALED) == WRITABLE_CODE;
    if (is_sealed(address))
        break_seal(&seals[hash_to_bits(page_floor(address), SEAL_BITS)]);
    engine_unlock();
    return is_writable;
}

bool break_seals(uint64_t start, uint64_t end)
{
    if (end <= lowest || start >= highest)
        return false;
    bool found = false;
    engine_lock();
    for (uint64_t next = page_floor(MAX(start, lowest)); next < MIN(end, highest);) {
        bool is_found = is_sealed(next);
        if (is_found)
            break_seal(&seals[hash_to_bits(next, SEAL_BITS)]);
        found |= is_found;
        next = is_found ? next + PAGE : region_at(next)->end;
    }
    engine_unlock();
    return found;
}

void forbid_seals(void)
{
    engine_lock();
    are_forbidden = true;
    engine_unlock();
    break_seals(0, UINT64_MAX);
}
