#include "engine/x86/scan.h"

#include "engine/channel.h"
#include "engine/entries.h"
#include "engine/regions.h"

#define VSYSCALL_PAGE 0xffffffffff600000ull

enum {
    VSYSCALL_STRIDE = 1024,
    /* Code this near the stack pointer may be on the stack. */
    STACK_REACH = 8 << 20,
    /* Most blocks are short, so the source is fetched in two goes. */
    FIRST_FETCH = 128,
    LEAP_REACH = 1 << 30,
};

/* The kernel emulates three calls for old static programs. This is what they amount to. */
static size_t fetch_vsyscall(struct source *source)
{
    static const uint16_t numbers[] = {SYS_gettimeofday, SYS_time, SYS_getcpu};
    uint64_t entry = (source->pc - VSYSCALL_PAGE) / VSYSCALL_STRIDE,
             offset = source->pc % VSYSCALL_STRIDE;
    if (entry >= COUNT_OF(numbers))
        return 0;
    /* mov eax, number; syscall; ret */
    const uint8_t code[] = {0xb8, numbers[entry] & 0xff, numbers[entry] >> 8, 0, 0, 0x0f, 0x05,
                            0xc3};
    if (offset >= sizeof code)
        return 0;
    copy_bytes(source->bytes, code + offset, sizeof code - offset);
    return sizeof code - offset;
}

/* Fetches bytes from `have` up to `wanted`, as far as they are executable. Returns the new total.
 */
static size_t fetch(struct source *source, uint64_t origin, size_t have, size_t wanted)
{
    if (page_floor(source->pc) == VSYSCALL_PAGE)
        return fetch_vsyscall(source);
    while (have < wanted) {
        uint64_t address = origin + have;
        const struct region *region = region_to_run(address);
        if (!(region->flags & REGION_EXECUTABLE))
            break;
        source->is_cut_short =
            guest_serves_faults && region->mapping == 0 && address >= source->touched;
        if (source->is_cut_short)
            break;
        source->may_change |=
            region->flags & (REGION_WRITABLE | REGION_SHARED) && !(region->flags & REGION_SEALED);
        /* A page at a time, since a failed copy need not have got as far as it could. */
        size_t size = MIN(wanted - have, PAGE - address % PAGE);
        if (!read_code(source->bytes + have, address, size))
            break;
        have += size;
    }
    return have;
}

/* Whether an instruction could overwrite the rest of its own block. */
static bool may_store_to_block(const struct source *source, struct shape shape)
{
    if (!source->may_change || !(shape.traits & STORES))
        return false;
    if (shape.traits & STORES_TO_STACK)
        return source->pc - source->stack_pointer + STACK_REACH < 2 * STACK_REACH;
    return true;
}

static bool is_call_or_return(struct shape shape)
{
    return shape.form == BRANCH_CALL || shape.form == BRANCH_INDIRECT_CALL ||
           shape.form == BRANCH_RETURN;
}

/* A leap saves a record and a jump each time it runs, for a second copy of the code it leads to. */
static bool may_leap(const struct source *source, uint64_t target)
{
    const struct region *region = region_at(source->pc);
    if (source->mode & MODE_RECORDS ? channel->forbids_leaps
                                    : source->mode & MODE_SEEKS && next_entry(target) == target)
        return false;
    return !source->may_change && region_allows_leaps(region) && target != source->pc &&
           target >= region->start && target + MAX_BLOCK_BYTES <= region->end &&
           target - source->pc + LEAP_REACH < 2 * (uint64_t)LEAP_REACH;
}

/* Valgrind's: four rotations of rdi that come to nothing, and then xchg rbx, rbx. */
static bool is_marker(const uint8_t *bytes, struct shape shape, uint64_t pc)
{
    uint64_t before[2];
    return channel->steering.obeys_markers && shape.length == 3 && bytes[0] == 0x48 &&
           bytes[1] == 0x87 && bytes[2] == 0xdb &&
           read_code(before, pc - sizeof before, sizeof before) &&
           before[0] == 0x0dc7c14803c7c148 && before[1] == 0x33c7c1483dc7c148;
}

struct tally {
    unsigned branches, leaps;
    bool has_call;
};

/* Takes in instructions from `pc`. Returns where to leap to next, or 0. */
static uint64_t scan_piece(struct source *source, uint64_t pc, struct tally *tally)
{
    uint64_t origin = pc - source->size; /* Where the bytes would start if they were one piece. */
    size_t wanted = MIN(source->size + FIRST_FETCH, MAX_BLOCK_BYTES);
    size_t available = fetch(source, origin, source->size, wanted);
    /* Code may run on into a function without a branch. */
    uint64_t end = source->mode & MODE_SEEKS ? next_entry(pc + 1) : UINT64_MAX;
    size_t most = source->mode & MODE_RECORDS && ring_is_wide() ? MAX_ACCESSING_INSTRUCTIONS
                                                                : MAX_BLOCK_INSTRUCTIONS;
    while (source->count < most && origin + source->size < end) {
        if (available == wanted && source->size + MAX_INSTRUCTION_LENGTH > available)
            available = fetch(source, origin, available, wanted = MAX_BLOCK_BYTES);
        const uint8_t *bytes = source->bytes + source->size;
        struct shape *shape = &source->shapes[source->count];
        decode(bytes, available - source->size, shape);
        if (shape->form == FORM_INCOMPLETE || (tally->has_call && is_call_or_return(*shape)))
            break;
        if (shape->form == FORM_INVALID)
            shape->length = (uint8_t)MIN(available - source->size, MAX_INSTRUCTION_LENGTH);
        if (is_marker(bytes, *shape, origin + source->size))
            shape->form = FORM_MARKER;
        if (shape->form == FORM_CPUID && channel->fixed_cpu.count == 0)
            shape->form = FORM_PLAIN;
        if (shape->form == FORM_SELECT &&
            !(channel->records_selects && source->mode & MODE_RECORDS))
            shape->form = FORM_PLAIN;
        source->count++;
        source->size += shape->length;
        if (shape->form == BRANCH_JUMP || shape->form == BRANCH_CALL) {
            uint64_t target = origin + source->size + (uint64_t)branch_immediate(bytes, *shape);
            tally->has_call |= is_call_or_return(*shape);
            return ++tally->branches < MAX_BLOCK_BRANCHES && tally->leaps++ < MAX_BLOCK_LEAPS &&
                           may_leap(source, target)
                       ? target
                       : 0;
        }
        if (shape->form == BRANCH_CONDITIONAL || shape->form == FORM_SELECT) {
            if (++tally->branches >= MAX_BLOCK_BRANCHES)
                break;
        } else if (shape->form != FORM_PLAIN || may_store_to_block(source, *shape)) {
            break;
        }
    }
    if (source->count == 0)
        source->size = available;
    return 0;
}

void scan_block(struct source *source, uint64_t pc, uint8_t mode, uint64_t stack_pointer,
                uint64_t touched)
{
    struct tally tally = {0};
    source->mode = mode;
    source->stack_pointer = stack_pointer;
    source->touched = touched;
    source->is_cut_short = false;
    source->pc = pc;
    source->mapping = region_at(pc)->mapping;
    source->may_change = all_code_may_change;
    source->size = source->count = 0;
    do
        pc = scan_piece(source, pc, &tally);
    while (pc != 0);
}

uint64_t source_fingerprint(const struct source *source, uint8_t variant)
{
    uint64_t kind =
        (uint64_t)source->mapping << 32 | source->mode << 16 | source->may_change << 8 | variant;
    return mix_bytes(mix_hash(mix_hash(0, source->pc), kind), source->bytes, source->size);
}
