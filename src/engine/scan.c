#include "engine/scan.h"

#include "engine/regions.h"

#define VSYSCALL_PAGE 0xffffffffff600000ull

enum {
    VSYSCALL_STRIDE = 1024,
    /* Code this near the stack pointer may be on the stack. */
    STACK_REACH = 8 << 20,
    /* Most blocks are short, so the source is fetched in two goes. */
    FIRST_FETCH = 128,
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
static size_t fetch(struct source *source, size_t have, size_t wanted)
{
    if (page_floor(source->pc) == VSYSCALL_PAGE)
        return fetch_vsyscall(source);
    while (have < wanted) {
        uint64_t address = source->pc + have;
        const struct region *region = region_at(address);
        if (!(region->flags & REGION_EXECUTABLE))
            break;
        if (have == 0)
            source->mapping = region->mapping;
        source->may_change |= (region->flags & (REGION_WRITABLE | REGION_SHARED)) != 0;
        /* A page at a time, since a failed copy need not have got as far as it could. */
        size_t size = MIN(wanted - have, PAGE - address % PAGE);
        if (!read_guest(source->bytes + have, address, size))
            break;
        have += size;
    }
    return have;
}

/* Whether an instruction could overwrite the rest of its own block. */
static bool may_store_to_block(const struct source *source, struct shape shape,
                               uint64_t stack_pointer)
{
    if (!source->may_change || !(shape.traits & STORES))
        return false;
    if (shape.traits & STORES_TO_STACK)
        return source->pc - stack_pointer + STACK_REACH < 2 * STACK_REACH;
    return true;
}

void scan_block(struct source *source, uint64_t pc, uint64_t stack_pointer)
{
    source->pc = pc;
    source->mapping = 0;
    source->may_change = false;
    source->size = source->count = 0;
    size_t available = fetch(source, 0, FIRST_FETCH), conditionals = 0;
    while (source->count < MAX_BLOCK_INSTRUCTIONS) {
        if (available == FIRST_FETCH && source->size + MAX_INSTRUCTION_LENGTH > available)
            available = fetch(source, available, MAX_BLOCK_BYTES);
        struct shape shape = decode(source->bytes + source->size, available - source->size);
        if (shape.form == FORM_INCOMPLETE)
            break;
        if (shape.form == FORM_INVALID)
            shape.length = (uint8_t)MIN(available - source->size, MAX_INSTRUCTION_LENGTH);
        source->shapes[source->count++] = shape;
        source->size += shape.length;
        if (shape.form == BRANCH_CONDITIONAL) {
            /* Going on into code that is already translated would only copy it again. */
            if (++conditionals == MAX_BLOCK_CONDITIONALS || cache_find(pc + source->size, 0))
                break;
        } else if (shape.form != FORM_PLAIN || may_store_to_block(source, shape, stack_pointer)) {
            break;
        }
    }
    if (source->count == 0)
        source->size = available;
}
